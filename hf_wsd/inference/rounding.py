"""A model as it predicts at a lower precision, with its adapters merged into rounded weights.

A merged map keeps its `base_layer`, for a frozen side, which runs without adapters.
"""

import functools
import os
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from ..modeling.views import eval_view
from .int8 import Int8Linear
from .precision import HALF_TYPES

# oneDNN and torch each keep kernels for 1,024 shapes, and batches of every length would fill 650 MB with them.
# They read these variables at their first use, and have no other setting.
_KERNEL_CACHES = ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY")


def _merged_weight(adapted: Any) -> Tensor:
    return adapted.base_layer.weight + sum(map(adapted.get_delta_weight, adapted.active_adapters))


def _as_half(dtype: torch.dtype, module: Any) -> nn.Module | None:
    """Autocast rounds the other maps as it goes. Copies of those would be a little faster, and take 230 MB."""
    if not hasattr(module, "base_layer"):
        return None
    merged: Any = nn.Linear(module.in_features, module.out_features, device="meta")
    merged.weight = nn.Parameter(_merged_weight(module).to(dtype), requires_grad=False)
    merged.bias, merged.base_layer = module.base_layer.bias, module.base_layer
    return merged


def _as_int8(module: Any) -> nn.Module | None:
    if isinstance(module, nn.Linear):
        return Int8Linear(module.weight, module.bias)
    if not hasattr(module, "base_layer"):
        return None
    merged = Int8Linear(_merged_weight(module), module.base_layer.bias)
    merged.base_layer = Int8Linear(module.base_layer.weight, module.base_layer.bias)
    return merged


@torch.no_grad()
def rounded_view(model: Any, precision: str) -> Any:
    """Return the model to run under `autocast(precision)`. Make it again if the weights change."""
    if precision == "fp32":
        return model
    if model.device.type == "cpu":
        for name in _KERNEL_CACHES:
            os.environ.setdefault(name, "64")
    swap = _as_int8 if precision == "int8" else functools.partial(_as_half, HALF_TYPES[precision])
    return eval_view(model, lambda child: eval_view(child, swap) if isinstance(child, PreTrainedModel) else None)
