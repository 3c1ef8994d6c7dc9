"""What every processor has: a tokenizer, a sense inventory and a target finder, saved together."""

import copy
import hashlib
import inspect
import json
import random
from array import array
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from accelerate.state import GradientState
from huggingface_hub import HfApi
from torch import Tensor
from transformers import AutoTokenizer, BatchFeature, PreTrainedTokenizerBase, ProcessorMixin
from transformers.utils import cached_file

from ..auto_classes import InstalledCode, auto_map, save_module
from ..corpora.records import parse_records
from ..errors import WSDError, loading, refuse_unknown
from ..files import FORMAT_VERSION, StrPath, check_format_version
from ..folders import finish_update
from ..inventory import SenseInventory
from ..modeling.backbones import HUB_OPTIONS
from ..modeling.fingerprint import fingerprint
from ..padding import pad
from ..repositories import create_repository
from ..targets.finder import TargetFinder
from ..targets.gold import align_with_gold
from ..targets.resolver import ResolvedTarget, TargetResolver
from .windows import subwords

INVENTORY_FILE = "inventory.parquet"
FINDER_FILE = "target_finder.safetensors"
_KEPT_TEXTS = 170_000  # Every definition and first example in WordNet.


class WSDProcessor(InstalledCode, ProcessorMixin):
    """A subclass takes `tokenizer`, `inventory`, `target_finder`, and then its own settings."""

    tokenizer: PreTrainedTokenizerBase

    def __init__(
        self, tokenizer: PreTrainedTokenizerBase, inventory: SenseInventory | None, target_finder: TargetFinder | None
    ) -> None:
        super().__init__(tokenizer)
        self.resolver = TargetResolver(
            SenseInventory.wordnet() if inventory is None else inventory, target_finder or TargetFinder.load()
        )
        self._subwords: dict[str, Sequence[int]] = {}

    @property
    def inventory(self) -> SenseInventory:
        return self.resolver.inventory

    @property
    def target_finder(self) -> TargetFinder:
        return self.resolver.finder

    def with_inventory(self, inventory: SenseInventory) -> Self:
        """Return a processor like this one that takes its senses from `inventory`."""
        processor = copy.copy(self)
        processor.resolver = TargetResolver(inventory, self.target_finder)
        return processor

    @classmethod
    def from_encoder_pretrained(cls, name: str | Path, **settings: Any) -> Self:
        """Start a new processor from a backbone's tokenizer, with WordNet and the shipped target finder.

        Args:
            settings: Arguments of the constructor, and Hub options such as `revision`.
        """
        hub_options = {option: settings.pop(option) for option in HUB_OPTIONS if option in settings}
        cls.check_setting_names(settings)
        with loading("backbone", name):
            tokenizer = AutoTokenizer.from_pretrained(name, **hub_options)
        return cls(tokenizer, **settings)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: StrPath, **kwargs: Any) -> Self:  # type: ignore[override]
        """Load a saved processor. Arguments of the constructor override what was saved."""
        name = str(pretrained_model_name_or_path)
        finish_update(Path(name, kwargs.get("subfolder") or ""))
        hub_options = {option: kwargs[option] for option in (*HUB_OPTIONS, "subfolder") if option in kwargs}
        saved, _ = cls.get_processor_dict(name, **hub_options)
        if saved.get("processor_class") != cls.__name__:
            raise WSDError(
                f"{name} holds no saved {cls.__name__}. To start one from a backbone, call "
                f"{cls.__name__}.from_encoder_pretrained({name!r})."
            )
        check_format_version(saved["format_version"], f"The processor in {name}")
        settings = {field: value for field, value in (saved | kwargs).items() if field in cls.setting_names()}
        for field, file, load in (
            ("inventory", INVENTORY_FILE, SenseInventory.load),
            ("target_finder", FINDER_FILE, TargetFinder.load),
        ):
            settings[field] = kwargs[field] if field in kwargs else load(str(cached_file(name, file, **hub_options)))
        return cls(AutoTokenizer.from_pretrained(name, **hub_options), **settings)

    def save_pretrained(self, save_directory: StrPath, push_to_hub: bool = False, **kwargs: Any) -> list[str]:
        folder = Path(save_directory)
        folder.mkdir(parents=True, exist_ok=True)
        finish_update(folder)
        self.inventory.save(folder / INVENTORY_FILE)
        self.target_finder.save(folder / FINDER_FILE)
        save_module(folder)
        files = super().save_pretrained(str(folder))
        if push_to_hub:  # The stock upload would miss the two files above.
            self.push_to_hub(kwargs.pop("repo_id", folder.name), **kwargs)
        return [*files, str(folder / INVENTORY_FILE), str(folder / FINDER_FILE)]

    def push_to_hub(self, repo_id: str, *, private: bool | None = None, token: Any = None, **kwargs: Any) -> Any:
        """Upload the processor alone. With your own senses or sentences, a new repository is private by default."""
        refuse_unknown(kwargs, inspect.signature(super().push_to_hub).parameters, "push_to_hub")
        repo_id = create_repository(HfApi(token=token), repo_id, private, self.inventory.has_own_text())
        return super().push_to_hub(repo_id, token=token, **kwargs)

    def digest(self) -> str:
        """Hash all that the processor's output depends on."""
        finder, tokenizer = self.target_finder, json.loads(self.tokenizer.backend_tokenizer.to_str())
        parts = (
            [getattr(self, name) for name in self.setting_names()],
            self.inventory.digest(),
            (fingerprint(finder.network), finder.threshold, list(finder.ids)),
            [tokenizer[name] for name in ("normalizer", "pre_tokenizer", "model")],
        )
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]

    def to_dict(self) -> dict[str, Any]:
        """Return the settings. The stock method would deep-copy the inventory."""
        settings = {name: getattr(self, name) for name in self.setting_names()}
        name = type(self).__name__
        return settings | {
            "processor_class": name,
            "auto_map": auto_map(AutoProcessor=name),
            "format_version": FORMAT_VERSION,
        }

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_subwords": {}}  # `Dataset.map` hashes this, so what is cached stays out.

    @classmethod
    def setting_names(cls) -> list[str]:
        return list(inspect.signature(cls.__init__).parameters)[4:]

    @classmethod
    def check_setting_names(cls, names: Iterable[str]) -> None:
        refuse_unknown(names, {"inventory", "target_finder", *cls.setting_names()}, cls.__name__, "setting")

    def training_examples(self, text: str, targets: Sequence[ResolvedTarget], rng: random.Random) -> list[Any]:
        """Return a record's examples. Each is a list of items that are encoded together, for `collate`."""
        raise NotImplementedError

    def collate(self, items: Sequence[Any], labelled: bool = False) -> BatchFeature:
        """Return the arguments of the model's `forward`. `labelled` asks for labels even if no item has gold."""
        raise NotImplementedError

    def for_epoch(self, example: Any, epoch: int) -> Any:
        """Return an example as this epoch sees it, with the same length. The same epoch gives the same result."""
        return example

    def example_length(self, example: Any) -> int:
        """Return how many tokens an example adds to a batch."""
        raise NotImplementedError

    def _resolved(self, records: Any, return_tensors: str) -> tuple[list[tuple[str, list[ResolvedTarget]]], bool]:
        """Check the arguments of `__call__`. Return each record's text and targets, and whether they may have gold."""
        if return_tensors != "pt":
            raise WSDError('The processor returns PyTorch tensors only: use return_tensors="pt".')
        if isinstance(records, str | Mapping):
            records = [records]
        parsed = align_with_gold(parse_records(records), self.resolver)
        passages = [(record.text, self.resolver.resolve(record)) for record in parsed]
        if not any(targets for _, targets in passages):
            raise WSDError("These records have no targets, so there is nothing to score.")
        # Under `Trainer`, every batch of partly labelled data needs labels, or their rows would not match the logits'.
        return passages, GradientState().in_dataloader or any(map(_has_place_for_gold, records))

    def _cached_subwords(self, texts: Sequence[str]) -> list[Sequence[int]]:
        """Tokenise glosses. The same ones come up again and again, so the results are kept."""
        known = self._subwords
        if len(known) > _KEPT_TEXTS:
            known = self._subwords = {}
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            known.update(zip(new, (array("i", ids) for ids in subwords(self.tokenizer, new)["input_ids"]), strict=True))
        return [known[text] for text in texts]

    @staticmethod
    def _labels(items: Sequence[Any], labelled: bool) -> dict[str, Tensor]:
        """Labels are integers, not booleans: `Trainer.predict` pads with -100, which would be read as True."""
        if not (labelled or any(item.gold for item in items)):
            return {}
        return {"labels": pad([[sense.key in item.gold for sense in item.senses] for item in items], 0)}


def _has_place_for_gold(record: Any) -> bool:
    """It tells a dataset that may be labelled, even in a loader's worker process, which knows of no `Trainer`."""
    if not isinstance(record, Mapping) or "targets" not in record:
        return False
    return record["targets"] is None or any("gold" in target for target in record["targets"])
