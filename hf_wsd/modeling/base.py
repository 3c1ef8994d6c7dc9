"""What the configs and the models of all architectures have in common."""

import copy
import functools
import hashlib
import json
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, Self

from accelerate.state import GradientState
from torch import Tensor, distributed, finfo
from transformers import PreTrainedConfig, PreTrainedModel

from ..auto_classes import InstalledCode, auto_map, save_module
from ..devices import on_one_device
from ..errors import WSDError, refuse_unknown
from ..files import FORMAT_VERSION, check_format_version
from ..folders import finish_update
from .backbones import HUB_OPTIONS, load_backbone
from .tower import FrozenPart
from .views import uncompiled

#: A term of the loss by its name in the log, with its weight.
LossTerms = dict[str, tuple[Tensor, float]]


class WSDConfig(InstalledCode, PreTrainedConfig):
    """A subclass's first sub-config is that of its main encoder. `history` is for the model card."""

    keys_to_ignore_at_inference = ["kl_target", "kl_gloss", "last_hidden_state", "hidden_states", "attentions"]  # noqa: RUF012

    initializer_range: float = 0.02
    format_version: int = FORMAT_VERSION
    history: Any = None

    def __post_init__(self, **kwargs: Any) -> None:
        check_format_version(self.format_version, "This model")
        super().__post_init__(**kwargs)
        family = type(self).__name__.removesuffix("Config")
        self.auto_map = auto_map(AutoConfig=f"{family}Config", AutoModel=f"{family}ForWSD")

    def save_pretrained(self, save_directory: Any, *args: Any, **kwargs: Any) -> None:
        finish_update(save_directory)
        super().save_pretrained(save_directory, *args, **kwargs)
        save_module(save_directory)

    @classmethod
    def check_backbone(cls, encoder: PreTrainedConfig) -> None:
        """Refuse a backbone that this architecture cannot stand on."""
        raise NotImplementedError

    @classmethod
    def setting_types(cls) -> dict[str, Any]:
        """Return the type of each field that a user may set, the encoders' configs aside."""
        owners = [owner for owner in cls.__mro__ if issubclass(owner, WSDConfig)]
        fields = [field for owner in owners for field in owner.__annotations__.items()]
        return {name: kind for name, kind in fields if kind is not Any and name != "format_version"}

    @classmethod
    def from_dict(cls, config_dict: dict[str, Any], **kwargs: Any) -> Any:
        if config_dict.get("model_type", cls.model_type) != cls.model_type:  # It would load as random weights.
            raise WSDError(
                f"This is a {config_dict['model_type']} model, not a saved {cls.model_type} model. To start from a "
                f"backbone, call {cls.__name__.removesuffix('Config')}ForWSD.from_encoder_pretrained(name)."
            )
        return super().from_dict(config_dict, **kwargs)

    def digest(self, leaving_out: Collection[str] = ()) -> str:
        """Hash the settings, the encoders' configs aside."""
        settings = {name: getattr(self, name) for name in self.setting_types() if name not in leaving_out}
        return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:16]

    @property
    def hidden_size(self) -> int:
        return getattr(self, next(iter(self.sub_configs))).hidden_size


class WSDModel(InstalledCode, PreTrainedModel):
    """A subclass is built from a config and an optional backbone, and its output has `logits` and `loss`."""

    config: WSDConfig
    config_class: Any
    supports_gradient_checkpointing = True
    _supports_sdpa = True
    #: The settings that no weight depends on, which a trained model may therefore change.
    adjustable_settings: tuple[str, ...] = ()

    @classmethod
    def from_encoder_pretrained(
        cls, name: str | Path, encoder_settings: dict[str, Any] | None = None, **settings: Any
    ) -> Self:
        """Start a new model from a pretrained backbone.

        Args:
            name: A Hub id or a folder.
            encoder_settings: Fields of the backbone's config to change, such as its dropout.
            settings: Fields of the model's config, and Hub options such as `revision`.
        """
        hub_options = {option: settings.pop(option) for option in HUB_OPTIONS if option in settings}
        refuse_unknown(settings, cls.config_class.setting_types(), "The model", "setting")
        backbone = load_backbone(name, cls.config_class.check_backbone, encoder_settings or {}, hub_options)
        is_local = Path(name).is_dir()  # A saved model must not tell where its maker keeps things.
        backbone.config.name_or_path = "" if is_local else str(name)
        settings["history"] = {} if is_local else {"base_model": str(name)}
        # A copy, since a new config resets its parts' attention setting, and padding then goes unmasked.
        settings[next(iter(cls.config_class.sub_configs))] = copy.deepcopy(backbone.config)
        return cls(cls.config_class(**settings), backbone)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        """Load a saved model. To start from a plain encoder, use `from_encoder_pretrained`."""
        finish_update(Path(str(pretrained_model_name_or_path), kwargs.get("subfolder") or ""))
        if kwargs.get("device_map") is not None:
            kwargs["device_map"] = on_one_device(kwargs["device_map"], kwargs.pop("max_memory", None))
        loaded = super().from_pretrained(pretrained_model_name_or_path, *args, **kwargs)
        model = loaded[0] if isinstance(loaded, tuple) else loaded
        model._freeze()  # Loading makes every weight trainable.
        return loaded

    def extra_loss_terms(self, inputs: Mapping[str, Tensor], output: Any, args: Any, step: int = 0) -> LossTerms:
        """Return what the trainer adds to `output.loss` in update `step`. `args` is the `WSDTrainingArguments`."""
        raise NotImplementedError

    def frozen_parts(self) -> list[FrozenPart]:
        """Describe the arguments of `forward` that training can compute once."""
        return []

    def sense_parts(self) -> list[FrozenPart]:
        """Describe the arguments of `forward` that depend on senses alone, which prediction can keep."""
        return []

    def target_parts(self) -> list[FrozenPart]:
        """Describe those of `frozen_parts` that leave a batch no text to encode for its targets."""
        return []

    def encoders(self) -> list[PreTrainedModel]:
        return [child for child in map(uncompiled, self.children()) if isinstance(child, PreTrainedModel)]

    def unmeasured_parts(self) -> list[FrozenPart]:
        """Describe what a `measure` method needs from the training data before the first step."""
        return []

    def _freeze(self) -> None:
        raise NotImplementedError


def stock_forward(forward: Callable[..., Any]) -> Callable[..., Any]:
    """Have a `forward` follow transformers' conventions: output flags that default to the config's, and tuples."""

    @functools.wraps(forward)
    def following(model: WSDModel, *args: Any, **kwargs: Any) -> Any:
        for name in ("output_hidden_states", "output_attentions", "return_dict"):
            if kwargs.get(name) is None:
                kwargs[name] = getattr(model.config, name)
        if not model.training:
            _keep_every_row()
        output = forward(model, *args, **kwargs)
        return output if kwargs["return_dict"] else output.to_tuple()

    return following


def _keep_every_row() -> None:
    """Stop the stock `Trainer.predict` from cutting its last batch's rows, which are targets, to its number of records.

    accelerate cuts them to drop the records that it repeated to fill every process, and a lone process repeats none.
    """
    if not (distributed.is_available() and distributed.is_initialized()):
        loader = getattr(GradientState(), "active_dataloader", None)
        if loader is not None:
            loader.remainder = 0


def gold_cross_entropy(logits: Tensor, labels: Tensor, smoothing: float = 0.0) -> Tensor:
    """Average minus the log of the gold senses' summed probability, over the targets that have one. Both `[T, C]`.

    With `smoothing`, that share of each label is spread evenly over the target's own candidates.
    """
    labelled, lowest = labels.any(1), finfo(logits.dtype).min
    gold = logits.masked_fill(~labels, lowest).logsumexp(1)
    if smoothing:
        real = logits > lowest
        gold = gold.masked_fill(~labelled, 0).lerp((logits * real).sum(1) / real.sum(1).clamp(min=1), smoothing)
    losses = logits.logsumexp(1) - gold
    return losses[labelled].sum() / labelled.sum().clamp(min=1)
