"""Choosing the number format that a device multiplies fastest."""

import torch
from transformers import PreTrainedModel

from ..errors import WSDError
from .int8 import int8_works

HALF_TYPES = {"bf16": torch.bfloat16, "fp16": torch.float16}
PRECISIONS = ("fp32", *HALF_TYPES, "int8")
#: In a narrower model, converting numbers costs more time than it saves.
_MIN_WIDTH_TO_REDUCE = 256


def has_fast_bf16(device: torch.device) -> bool:
    """Tell whether bf16 runs in hardware. Where it is emulated it is far slower than fp32."""
    if device.type == "cpu":
        return not _cpu_features().isdisjoint(("avx512_bf16", "amx_bf16"))
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


def has_int8(device: torch.device) -> bool:
    return device.type == "cpu" and "avx2" in _cpu_features() and int8_works()


def _cpu_features() -> set[str]:
    return {name for name, present in torch.cpu.get_capabilities().items() if present is True}


def resolve_precision(precision: str, model: PreTrainedModel) -> str:
    """Check `precision` and, for `auto`, take the first of bf16, int8 and fp32 that the device has."""
    device = model.device
    for name, dtype in HALF_TYPES.items():
        if model.dtype == dtype and precision in ("auto", "fp32", *HALF_TYPES):
            return name  # Weights in half precision cannot be multiplied in another.
    if precision == "auto":
        if model.config.hidden_size < _MIN_WIDTH_TO_REDUCE:
            return "fp32"
        return "bf16" if has_fast_bf16(device) else "int8" if has_int8(device) else "fp32"
    if precision not in PRECISIONS:
        raise WSDError(f"precision is {precision!r}. Use one of: auto, {', '.join(PRECISIONS)}.")
    if precision == "int8" and not has_int8(device):
        raise WSDError(
            "precision 'int8' needs the model on an x86 processor with AVX2, and torch's oneDNN. Use 'auto'."
        )
    return precision


def autocast(precision: str, device: torch.device) -> torch.autocast:
    if precision not in HALF_TYPES:
        return torch.autocast(device.type, enabled=False)
    return torch.autocast(device.type, HALF_TYPES[precision])
