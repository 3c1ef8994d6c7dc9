"""Choosing the number format that a device multiplies fastest."""

import torch

from ..errors import WSDError

_DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
PRECISIONS = tuple(_DTYPES)


def has_fast_bf16(device: torch.device) -> bool:
    """Tell whether bf16 runs in hardware. Where it is emulated it is far slower than fp32."""
    if device.type == "cpu":
        capabilities = torch.cpu.get_capabilities()
        return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


def resolve_precision(precision: str, device: torch.device) -> str:
    if precision == "auto":
        return "bf16" if has_fast_bf16(device) else "fp32"
    if precision not in _DTYPES:
        raise WSDError(f"precision is {precision!r}. Use one of: auto, {', '.join(_DTYPES)}.")
    return precision


def autocast(precision: str, device: torch.device) -> torch.autocast:
    if precision == "fp32":
        return torch.autocast(device.type, enabled=False)
    return torch.autocast(device.type, _DTYPES[precision])
