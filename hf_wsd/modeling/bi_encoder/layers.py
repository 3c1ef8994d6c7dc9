"""Small pieces that the bi-encoder's modules share."""

import math

import torch
from torch import Tensor, nn
from transformers import initialization as init

from ..base import SelfInitialising


def inverse_norm(x: Tensor) -> Tensor:
    """Return 1 / ‖x‖. Multiplying by it has a much cheaper gradient than dividing by the norm.

    It is in fp32 or better: in fp16 the floor would be 0, and a zero vector would become `nan`.
    """
    dtype = torch.promote_types(x.dtype, torch.float32)
    return 1 / torch.linalg.vector_norm(x, dim=-1, keepdim=True, dtype=dtype).clamp(min=1e-12)


def unit_rms(x: Tensor) -> Tensor:
    """Scale each vector so that its features have a root mean square of 1."""
    return (x * (inverse_norm(x) * math.sqrt(x.shape[-1]))).to(x.dtype)


def full_precision(tensor: Tensor) -> torch.autocast:
    """Turn autocast off. What follows the encoders is cheap, and half precision would blur close scores."""
    return torch.autocast(tensor.device.type, enabled=False)


class ZeroStartLinear(nn.Linear, SelfInitialising):
    """A linear map that starts as the constant `start`."""

    def __init__(self, in_features: int, out_features: int, start: float = 0.0) -> None:
        self.start = start
        super().__init__(in_features, out_features)

    def reset_parameters(self) -> None:
        init.zeros_(self.weight)
        init.constant_(self.bias, self.start)
