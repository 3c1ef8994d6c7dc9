"""A model as it predicts at a lower precision: its encoders' linear maps rounded once, with their adapters in them."""

import functools
import os
from collections.abc import Callable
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


def _half_linear(dtype: torch.dtype, weight: Tensor, bias: Tensor | None) -> nn.Module:
    linear = nn.Linear(weight.shape[1], weight.shape[0], bias=False, device="meta")
    linear.weight = nn.Parameter(weight.to(dtype), requires_grad=False)
    if bias is not None:
        linear.bias = nn.Parameter(bias.to(dtype), requires_grad=False)
    return linear


def _rounded(make: Callable[[Tensor, Tensor | None], nn.Module], module: Any) -> nn.Module | None:
    if isinstance(module, nn.Linear):
        return make(module.weight, module.bias)
    if not hasattr(module, "base_layer"):
        return None
    base = module.base_layer
    merged = make(base.weight + sum(map(module.get_delta_weight, module.active_adapters)), base.bias)
    merged.base_layer = make(base.weight, base.bias)  # For a frozen side, which runs without adapters.
    return merged


@torch.no_grad()
def rounded_view(model: Any, precision: str) -> Any:
    """Return the model to run under `autocast(precision)`. Later changes to its encoders' weights do not reach it."""
    if precision == "fp32":
        return model
    if model.device.type == "cpu":
        for name in _KERNEL_CACHES:
            os.environ.setdefault(name, "64")
    make = Int8Linear if precision == "int8" else functools.partial(_half_linear, HALF_TYPES[precision])
    swap = functools.partial(_rounded, make)
    return eval_view(model, lambda child: eval_view(child, swap) if isinstance(child, PreTrainedModel) else None)
