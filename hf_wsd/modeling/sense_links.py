"""Adding to a sense's gloss what its examples and its related senses say."""

import math

import torch
from torch import Tensor, nn
from transformers import initialization as init

from .disentangling_head import ZeroStartLinear


def inverse_norm(x: Tensor) -> Tensor:
    """Multiplying by this has a much cheaper gradient than dividing by the norm.

    It is in fp32 or better: in fp16 the floor would be 0, and a zero vector would become `nan`.
    """
    dtype = torch.promote_types(x.dtype, torch.float32)
    return 1 / torch.linalg.vector_norm(x, dim=-1, keepdim=True, dtype=dtype).clamp(min=1e-12)


def unit_rms(x: Tensor) -> Tensor:
    return (x * (inverse_norm(x) * math.sqrt(x.shape[-1]))).to(x.dtype)


class LinkedMean(nn.Module):
    """Averages the vectors that each sense is linked to. Its result starts as half of that mean."""

    def __init__(self, size: int, rank: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(()))
        self.map = nn.Sequential(nn.Linear(size, rank), ZeroStartLinear(rank, size))

    def reset_parameters(self) -> None:
        init.constant_(self.weight, 0.5)

    def forward(self, senses: int, vectors: Tensor, links: Tensor) -> Tensor:
        """Return `[senses, n]`. Each row of `links` `[K, 2]` is a sense and a row of `vectors` `[V, n]`."""
        sums = vectors.new_zeros(senses, vectors.shape[1]).index_add(0, links[:, 0], vectors[links[:, 1]])
        means = unit_rms(sums)
        return self.weight * means + self.map(means)
