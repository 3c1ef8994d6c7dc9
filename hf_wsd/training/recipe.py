"""Reading a training recipe: one flat YAML mapping."""

import contextlib
import dataclasses
import inspect
import types
import typing
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import yaml
from transformers import HfArgumentParser

from ..corpora.loading import PASSAGE_WORDS
from ..errors import WSDError, suggestion
from ..files import StrPath, read_lines
from ..inference.architectures import ARCHITECTURES
from ..recipes import recipe_file
from .arguments import WSDTrainingArguments


@dataclass
class RunArguments:
    """What a run starts from and what it reads. `docs/training.md` explains each field."""

    architecture: str = "disentangled_bi_encoder"
    backbone: str | None = None
    backbone_revision: str | None = None
    encoder_settings: dict[str, Any] = field(default_factory=dict)
    encoders_from: str | None = None
    model: str | None = None
    train_data: Any = "semcor"
    corrections: str | None = None
    left_out_documents: list[str] = field(default_factory=list)
    recount: bool = False
    eval_data: str | None = None
    held_out_documents: list[str] = field(default_factory=list)
    passage_words: int = PASSAGE_WORDS
    names: bool = True
    long_tail: int | None = None
    inventory: str | None = None
    with_wordnet: bool = False
    glosses: str | None = None
    corpus_examples: bool = False
    inventory_examples: bool = False
    overwrite: bool = False

    @property
    def corpora(self) -> list[str]:
        return list(map(str, self.train_data)) if isinstance(self.train_data, list) else [self.train_data]


@dataclass
class Recipe:
    """`settings` is what tells one run from another, flat. The other fields hold all settings by where they go."""

    settings: dict[str, Any]
    run: RunArguments
    model_settings: dict[str, Any]
    processor_settings: dict[str, Any]
    training: WSDTrainingArguments


def _fields(owner: Any) -> dict[str, Any]:
    return {item.name: item.type for item in dataclasses.fields(owner) if item.init}


_RUN, _TRAINING = _fields(RunArguments), _fields(WSDTrainingArguments)
_MODEL = {
    name: kind for entry in ARCHITECTURES.values() for name, kind in entry.model.config_class.setting_types().items()
}
_PROCESSOR = {
    name: inspect.signature(entry.processor).parameters[name].annotation
    for entry in ARCHITECTURES.values()
    for name in entry.processor.setting_names()
}
_UNRECORDED = ("output_dir", "overwrite", "resume_from_checkpoint", "hub_token")
_TYPES = (
    _TRAINING | _MODEL | _PROCESSOR | _RUN | {"train_data": str | list[str]}
)  # HfArgumentParser takes no such union.


def read_settings(path: StrPath, overrides: Mapping[str, str], known: Mapping[str, Any]) -> dict[str, Any]:
    """Read a YAML mapping of the `known` names and types. `overrides` holds YAML text, as it is typed."""
    values: dict[str, Any] = {}
    loader = yaml.SafeLoader("\n".join(read_lines(path)).replace(":\xa0", ": "))  # As pasted from a web page.
    try:
        root = loader.get_single_node()
        if not isinstance(root, yaml.MappingNode):
            raise WSDError(f"{path}: a recipe is a list of `name: value` lines.")
        for key, node in root.value:
            where = f"{path}, line {key.start_mark.line + 1}"
            if str(key.value) in values:
                raise WSDError(f"{where}: {key.value} is set twice.")
            values[key.value] = _checked(
                str(key.value), loader.construct_object(node, deep=True), node.value, where, known
            )
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise WSDError(f"{path}, line {line}: bad YAML: {error.problem}.") from None
    for name, text in overrides.items():
        try:
            value = yaml.safe_load(text)
        except yaml.YAMLError:
            value = text
        values[name] = _checked(name, value, text, f"--{name}", known)
    return values


def load_recipe(path: StrPath, overrides: Mapping[str, str] | None = None) -> Recipe:
    """Read a YAML file, or the shipped recipe with this name."""
    values = read_settings(recipe_file(path), overrides or {}, _TYPES)

    def among(names: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in values.items() if name in names}

    if bool(values.get("backbone")) == bool(values.get("model")):
        raise WSDError(f"{path}: set either `backbone`, for a new model, or `model`, to go on from a saved one.")
    if values.get("encoders_from") and values.get("model"):
        raise WSDError(f"{path}: `encoders_from` is for a new model, so it goes with `backbone`, not `model`.")
    if values.get("architecture", RunArguments.architecture) not in ARCHITECTURES:
        raise WSDError(f"{path}: architecture is {values['architecture']!r}. Use one of: {', '.join(ARCHITECTURES)}.")
    if not values.get("train_data", "semcor"):
        raise WSDError(f"{path}: `train_data` names no corpus.")
    if not values.get("output_dir"):
        raise WSDError(f"{path}: set `output_dir`, the folder for the model.")
    if not (values.get("eval_data") or values.get("held_out_documents")) and values.get("eval_strategy", "no") != "no":
        raise WSDError(f"{path}: this recipe evaluates as it trains. Give it development data with --eval_data FILE.")
    try:
        run, training = HfArgumentParser([RunArguments, WSDTrainingArguments]).parse_dict(among(_RUN | _TRAINING))  # type: ignore[list-item]
    except ValueError as error:
        raise WSDError(f"{path}: {error}") from error
    settings = {name: value for name, value in values.items() if name not in _UNRECORDED}
    return Recipe(settings, run, among(_MODEL), among(_PROCESSOR), training)


def _checked(name: str, value: Any, text: Any, where: str, known: Mapping[str, Any]) -> Any:
    """Return `value` as the type of the setting `name`. `text` is the value as it was written."""
    if name not in known:
        raise WSDError(f"{where}: there is no setting {name!r}.{suggestion(name, known)}")
    declared = known[name]
    options = (
        typing.get_args(declared) if typing.get_origin(declared) in (typing.Union, types.UnionType) else (declared,)
    )
    kinds = [typing.get_origin(option) or option for option in options]
    if type(value) in kinds or (type(value) is int and float in kinds):
        return value
    if isinstance(text, str) and value is not None:
        if str in kinds:
            return text  # YAML reads `no` as false and `007` as a number.
        for number in (kind for kind in (int, float) if kind in kinds):
            with contextlib.suppress(ValueError):
                return number(text)  # YAML reads `1e-5` and `"4"` as text.
    expected = " or ".join(getattr(kind, "__name__", str(kind)) for kind in kinds if kind is not types.NoneType)
    raise WSDError(f"{where}: {name} must be of type {expected}, not {value!r}.")
