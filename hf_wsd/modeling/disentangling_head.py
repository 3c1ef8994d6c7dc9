"""The disentangling head and its KL term (Zhang et al. 2022, section 3.1)."""

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers import initialization as init


class _Moments(torch.autograd.Function):
    """From vectors `[N, S, n]` of any length to V Vᵀ / S, `[N, S, S]`, and diag Σ, `[N, n]`, of their unit vectors.

    The gradient is written out, since autograd's twenty copies of the input would take a fifth of a training step.
    """

    @staticmethod
    def forward(ctx: Any, vectors: Tensor) -> tuple[Tensor, Tensor]:
        lengths = torch.linalg.vector_norm(vectors, dim=2, keepdim=True).clamp(min=1e-12) * vectors.shape[1] ** 0.5
        scaled = vectors / lengths  # v_s / √S, by Eq. 9
        ctx.save_for_backward(scaled, lengths)
        diagonal = torch.zeros_like(scaled[:, 0])
        for own in scaled.unbind(1):
            diagonal.addcmul_(own, own)
        return scaled @ scaled.mT, diagonal

    @staticmethod
    def backward(ctx: Any, of_gram: Tensor, of_diagonal: Tensor) -> Tensor:
        scaled, lengths = ctx.saved_tensors
        gradient = ((of_gram + of_gram.mT) @ scaled).addcmul_(scaled, of_diagonal[:, None], value=2)
        along = (gradient @ scaled.mT).diagonal(dim1=1, dim2=2)[..., None]
        return gradient.addcmul_(scaled, along, value=-scaled.shape[1]).div_(lengths)


class Gaussians(NamedTuple):
    """The joint N(μ1, Σ + δI) and the factorised N(μ2, Λ) of N vectors. Σ = (1/S) Σ_s v_s v_sᵀ is never built.

    Attributes:
        mu1, mu2: `[N, n]`.
        gram: V Vᵀ / S, `[N, S, S]`, where the rows of V are the unit vectors v_s.
        joint_variance, variance: The diagonals of Σ + δI and of Λ, `[N, n]`.
        delta: δ.
    """

    mu1: Tensor
    mu2: Tensor
    gram: Tensor
    joint_variance: Tensor
    variance: Tensor
    delta: float

    def kl_per_dimension(self) -> Tensor:
        """Return Eq. 17 divided by n, `[N]`."""
        rank, size = self.gram.shape[1], self.variance.shape[1]
        gram = self.gram + self.delta * torch.eye(rank, dtype=self.gram.dtype, device=self.gram.device)
        log_det = (size - rank) * math.log(self.delta) + torch.logdet(gram)  # Sylvester's identity.
        gap = self.mu2 - self.mu1
        spread = torch.addcmul(self.joint_variance, gap, gap) / self.variance
        return 0.5 * (((self.variance.log() + spread).sum(1) - log_det) / size - 1)

    def sample(self) -> Tensor:
        """Return z of Eq. 14, `[N, n]`."""
        noise = torch.randn_like(self.variance) * self.variance.sqrt()
        return 0.5 * torch.addcmul(self.mu1 + self.mu2, noise, self.joint_variance + self.variance)


class ZeroStartLinear(nn.Linear):
    """A linear map that starts as the constant `start`."""

    def __init__(self, in_features: int, out_features: int, start: float = 0.0) -> None:
        self.start = start
        super().__init__(in_features, out_features)

    def reset_parameters(self) -> None:
        init.zeros_(self.weight)
        init.constant_(self.bias, self.start)


class DisentanglingHead(nn.Module):
    """Maps x to the parameters of two Gaussians.

    With `rank=None` every map is full and starts at random, as in the paper. With a rank they all read
    one projection of x, and z starts as x with little noise, which keeps a pretrained geometry.
    """

    def __init__(self, size: int, num_factors: int, delta: float, rank: int | None) -> None:
        super().__init__()
        self.delta = delta
        self.residual = rank is not None
        if rank is None:
            self.down: nn.Module = nn.Identity()
            self.mu1, self.mu2, self.variance = (nn.Linear(size, size) for _ in range(3))
        else:
            self.down = nn.Linear(size, rank)
            self.mu1, self.mu2 = ZeroStartLinear(rank, size), ZeroStartLinear(rank, size)
            self.variance = ZeroStartLinear(rank, size, start=-6.5)  # softplus(-6.5) = 0.0015
        self.factors = nn.Linear(rank or size, num_factors * size)

    def mean(self, x: Tensor) -> Tensor:
        """Return z with no noise, ½(μ1 + μ2), for x `[N, n]`."""
        mu1, mu2 = self._means(x, self.down(x))
        return 0.5 * (mu1 + mu2)

    def forward(self, x: Tensor) -> Gaussians:
        """Return the Gaussians of x `[N, n]`, in fp32 or better."""
        hidden = self.down(x)
        dtype = torch.promote_types(x.dtype, torch.float32)
        mu1, mu2 = self._means(x, hidden)
        gram, diagonal = _Moments.apply(self.factors(hidden).to(dtype).unflatten(1, (-1, x.shape[1])))
        return Gaussians(
            mu1.to(dtype),
            mu2.to(dtype),
            gram,
            diagonal + self.delta,
            nn.functional.softplus(self.variance(hidden).to(dtype)) + self.delta,  # Eq. 12, kept positive
            self.delta,
        )

    def _means(self, x: Tensor, hidden: Tensor) -> tuple[Tensor, Tensor]:
        mu1, mu2 = self.mu1(hidden), self.mu2(hidden)  # Eq. 7 and 11
        return (x + mu1, x + mu2) if self.residual else (mu1, mu2)
