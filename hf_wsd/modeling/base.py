"""What the configs and the models of all architectures have in common."""

import copy
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from torch import Tensor, finfo
from transformers import PreTrainedConfig, PreTrainedModel

from ..auto_classes import InstalledCode, auto_map, save_module
from ..errors import WSDError, suggestion
from ..files import FORMAT_VERSION, check_format_version
from .backbones import HUB_OPTIONS, load_backbone
from .tower import FrozenPart

#: A term of the loss by its name in the log, with its weight.
LossTerms = dict[str, tuple[Tensor, float]]


class WSDConfig(InstalledCode, PreTrainedConfig):
    """A subclass's first sub-config is that of its main encoder. `history` is for the model card."""

    initializer_range: float = 0.02
    format_version: int = FORMAT_VERSION
    history: Any = None

    def __post_init__(self, **kwargs: Any) -> None:
        check_format_version(self.format_version, "This model")
        super().__post_init__(**kwargs)
        family = type(self).__name__.removesuffix("Config")
        self.auto_map = auto_map(AutoConfig=f"{family}Config", AutoModel=f"{family}ForWSD")

    def save_pretrained(self, save_directory: Any, *args: Any, **kwargs: Any) -> None:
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
        known = cls.config_class.setting_types().keys()
        for field in settings.keys() - known:
            raise WSDError(f"The model has no setting {field!r}.{suggestion(field, known)}")
        backbone = load_backbone(name, cls.config_class.check_backbone, encoder_settings or {}, hub_options)
        is_local = Path(name).is_dir()  # A saved model must not tell where its maker keeps things.
        backbone.config.name_or_path = "" if is_local else str(name)
        settings["history"] = {} if is_local else {"base_model": str(name)}
        # A copy, since a new config resets its parts' attention setting, and padding then goes unmasked.
        settings[next(iter(cls.config_class.sub_configs))] = copy.deepcopy(backbone.config)
        return cls(cls.config_class(**settings), backbone)

    @classmethod
    def from_pretrained(cls, *args: Any, **kwargs: Any) -> Any:
        """Load a saved model. To start from a plain encoder, use `from_encoder_pretrained`."""
        loaded = super().from_pretrained(*args, **kwargs)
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
        return [child for child in self.children() if isinstance(child, PreTrainedModel)]

    def unmeasured_parts(self) -> list[FrozenPart]:
        """Describe what a `measure` method needs from the training data before the first step."""
        return []

    def _freeze(self) -> None:
        raise NotImplementedError


def gold_cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """Average minus the log of the gold senses' summed probability, over the targets that have one. Both `[T, C]`."""
    labelled = labels.any(1)
    losses = logits.logsumexp(1) - logits.masked_fill(~labels, finfo(logits.dtype).min).logsumexp(1)
    return losses[labelled].sum() / labelled.sum().clamp(min=1)
