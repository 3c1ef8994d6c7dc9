"""What the configs and the models of all architectures have in common."""

import copy
import hashlib
import json
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
from torch import Tensor, nn
from transformers import PreTrainedConfig, PreTrainedModel

from ..auto_classes import InstalledCode, auto_map, save_module
from ..devices import on_one_device
from ..errors import WSDError, refuse_unknown
from ..files import FORMAT_VERSION, check_format_version
from ..folders import finish_update
from .backbones import HUB_OPTIONS, load_backbone
from .losses import LossTerms
from .views import unwrapped

_TOKEN = re.compile(r"^\w*token|\bhf_[A-Za-z0-9]{20}")


class SelfInitialising(nn.Module):
    """A module whose weights start as its `reset_parameters` says, and not at random as transformers' do."""

    def reset_parameters(self) -> None:
        raise NotImplementedError


class WSDConfig(InstalledCode, PreTrainedConfig):
    """A subclass's first sub-config is that of its main encoder. `history` is for the model card."""

    keys_to_ignore_at_inference = ["kl_target", "kl_gloss", "last_hidden_state", "hidden_states", "attentions"]  # noqa: RUF012

    initializer_range: float = 0.02
    format_version: int = FORMAT_VERSION
    history: Any = None

    def __post_init__(self, **kwargs: Any) -> None:
        check_format_version(self.format_version, "This model")
        self.format_version = FORMAT_VERSION  # Loading migrates an older one.
        if card := (self.history or {}).get("card"):  # 0.1 took any keyword for a field of the card, a token too.
            kept = {name: value for name, value in card.items() if not _TOKEN.search(f"{name} {value}")}
            self.history = self.history | {"card": kept}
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
    #: How the names of weights start in earlier formats, and how they start now.
    renamed_weights: ClassVar[Mapping[str, str]] = {}

    def __init__(self, config: WSDConfig, backbone: PreTrainedModel | None = None) -> None:
        super().__init__(config)
        self.register_load_state_dict_pre_hook(_rename_old_weights)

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
        renamed = {f"^{re.escape(old)}": new for old, new in cls.renamed_weights.items()}
        kwargs["key_mapping"] = renamed | (kwargs.get("key_mapping") or {})
        loaded = super().from_pretrained(pretrained_model_name_or_path, *args, **kwargs)
        model = loaded[0] if isinstance(loaded, tuple) else loaded
        model._freeze()  # Loading makes every weight trainable.
        return loaded

    def save_pretrained(self, save_directory: Any, *args: Any, **kwargs: Any) -> None:
        """Save the weights under today's names, whatever format they were loaded from."""
        kwargs["save_original_format"] = False
        super().save_pretrained(save_directory, *args, **kwargs)

    def loss_terms(self, inputs: Mapping[str, Tensor], output: Any, args: Any, step: int = 0) -> LossTerms:
        """Return the terms of the loss in update `step`. `args` is the `WSDTrainingArguments`."""
        raise NotImplementedError

    def encoders(self) -> list[PreTrainedModel]:
        return [child for child in map(unwrapped, self.children()) if isinstance(child, PreTrainedModel)]

    def _freeze(self) -> None:
        raise NotImplementedError

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, SelfInitialising):
            module.reset_parameters()
        else:
            super()._init_weights(module)


def _rename_old_weights(model: WSDModel, weights: dict[str, Tensor], prefix: str, *_: Any) -> None:
    """`from_pretrained` renames them too, but `Trainer` resumes from a checkpoint through `load_state_dict`."""
    for old, new in model.renamed_weights.items():
        for name in [name for name in weights if name.startswith(prefix + old)]:
            weights[prefix + new + name.removeprefix(prefix + old)] = weights.pop(name)
