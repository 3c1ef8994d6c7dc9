"""The disentangling head and its KL term (Zhang et al. 2022, section 3.1)."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from .layers import ZeroStartLinear, inverse_norm


class Gaussians(NamedTuple):
    """The joint N(μ1, Σ + δI) and the factorised N(μ2, Λ) of N vectors.

    Σ = (1/S) Σ_s v_s v_sᵀ (Eq. 8) has n × n entries and rank S, so it is never built. δ makes it invertible.

    Attributes:
        mu1, mu2: `[N, n]`.
        factors: The unit vectors v_s, `[N, S, n]`.
        variance: The diagonal of Λ, `[N, n]`.
    """

    mu1: Tensor
    mu2: Tensor
    factors: Tensor
    variance: Tensor
    delta: float

    def joint_variance(self) -> Tensor:
        """Return the diagonal of Σ + δI, `[N, n]`."""
        return self.factors.square().mean(1) + self.delta

    def kl_per_dimension(self) -> Tensor:
        """Return Eq. 17 divided by n, `[N]`."""
        _, rank, size = self.factors.shape
        identity = torch.eye(rank, dtype=self.factors.dtype, device=self.factors.device)
        gram = self.factors @ self.factors.mT / rank + self.delta * identity
        log_det = (size - rank) * math.log(self.delta) + torch.logdet(gram)  # Of Σ + δI, by Sylvester's identity.
        spread = (self.joint_variance() + (self.mu2 - self.mu1).square()) / self.variance
        return 0.5 * (((self.variance.log() + spread).sum(1) - log_det) / size - 1)

    def sample(self) -> Tensor:
        """Return z of Eq. 14, `[N, n]`."""
        noise = torch.randn_like(self.variance) * self.variance.sqrt()
        return 0.5 * (self.mu1 + self.mu2 + noise * (self.joint_variance() + self.variance))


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
        factors = self.factors(hidden).to(dtype).unflatten(1, (-1, x.shape[1]))
        factors = factors * inverse_norm(factors)  # Eq. 9
        variance = nn.functional.softplus(self.variance(hidden).to(dtype)) + self.delta  # Eq. 12, kept positive
        return Gaussians(mu1.to(dtype), mu2.to(dtype), factors, variance, self.delta)

    def _means(self, x: Tensor, hidden: Tensor) -> tuple[Tensor, Tensor]:
        mu1, mu2 = self.mu1(hidden), self.mu2(hidden)  # Eq. 7 and 11
        return (x + mu1, x + mu2) if self.residual else (mu1, mu2)
