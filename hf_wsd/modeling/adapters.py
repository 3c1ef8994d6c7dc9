"""LoRA through peft: adding it, and a layer as it computes with and without it."""

import copy
from typing import Any

from torch import nn
from transformers import PreTrainedModel

from .backbones import LAYERS, layers_of


def add_adapters(backbone: PreTrainedModel, first_layer: int, rank: int, alpha: float) -> None:
    """Put LoRA on every linear map from `first_layer` up."""
    from peft import LoraConfig, inject_adapter_in_model  # Slow to import, and many models have no adapters.

    targets = [
        f"{LAYERS[backbone.config.model_type]}.{index}.{name}"
        for index, layer in enumerate(layers_of(backbone))
        for name, module in layer.named_modules()
        if index >= first_layer and isinstance(module, nn.Linear)
    ]
    settings = LoraConfig(r=rank, lora_alpha=alpha, target_modules=targets)  # type: ignore[arg-type]
    inject_adapter_in_model(settings, backbone)
    for path in targets:  # Under autocast, each input would be copied to fp32 and straight back.
        backbone.get_submodule(path).cast_input_dtype_enabled = False  # type: ignore[assignment]


def is_adapted(layer: nn.Module) -> bool:
    return hasattr(type(layer), "merged")


def adapter_state(layer: Any) -> str:
    """Describe what decides an adapted layer's result, its weights aside."""
    if not is_adapted(layer):
        return ""
    return repr((layer.active_adapters, layer.merged_adapters, layer.disable_adapters, getattr(layer, "scaling", 1)))


def with_adapters(layer: Any) -> Any:
    """Return a plain layer that computes what an adapted one does now."""
    if layer.disable_adapters:
        return without_adapters(layer)
    if not layer.merged:
        layer = copy.deepcopy(layer)
        layer.merge()
    return layer.get_base_layer()


def without_adapters(layer: Any) -> Any:
    """Return the plain layer that the adapters were put on, even if they have been merged into it since."""
    if getattr(layer, "merged", False):
        layer = copy.deepcopy(layer)
        layer.unmerge()
    return layer.base_layer
