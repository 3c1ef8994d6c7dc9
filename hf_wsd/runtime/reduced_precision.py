"""A model as it predicts at a lower precision, with its adapters merged into rounded weights.

A merged map keeps its `base_layer`, for a frozen side, which runs without adapters.
"""

import functools
from typing import Any, TypeVar

import torch
from torch import nn

from ..modeling.adapters import is_adapted, with_adapters, without_adapters
from ..modeling.base import WSDModel
from ..modeling.views import eval_view
from .int8 import Int8Linear
from .precision import HALF_TYPES

Model = TypeVar("Model", bound=WSDModel)


def _is_adapted_linear(module: Any) -> bool:
    return is_adapted(module) and isinstance(module.get_base_layer(), nn.Linear)


def _as_half(dtype: torch.dtype, module: Any) -> nn.Module | None:
    """Autocast rounds the other maps as it goes. Copies of those would be a little faster, and take 230 MB."""
    if not _is_adapted_linear(module):
        return None
    exact = with_adapters(module)
    merged: Any = nn.Linear(exact.in_features, exact.out_features, device="meta")
    merged.weight = nn.Parameter(exact.weight.to(dtype), requires_grad=False)
    merged.bias, merged.base_layer = exact.bias, without_adapters(module)
    return merged


def _as_int8(module: Any) -> nn.Module | None:
    if isinstance(module, nn.Linear):
        return Int8Linear(module.weight, module.bias)
    if not _is_adapted_linear(module):
        return None
    layers = (with_adapters(module), without_adapters(module))
    merged, plain = (Int8Linear(layer.weight, layer.bias) for layer in layers)
    merged.base_layer = plain
    return merged


@torch.no_grad()
def prediction_view(model: Model, precision: str) -> Model:
    """Return the model in eval mode, to be run under `autocast(precision)`. Make it again if the weights change."""
    if precision == "fp32":
        return eval_view(model)
    swap = _as_int8 if precision == "int8" else functools.partial(_as_half, HALF_TYPES[precision])
    encoders = model.encoders()
    return eval_view(model, lambda child: eval_view(child, swap) if child in encoders else None)
