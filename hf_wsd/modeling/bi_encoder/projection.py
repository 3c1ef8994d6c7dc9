"""The trained layers that follow a tower, on either side of the bi-encoder."""

from torch import Tensor, nn

from .configuration import DisentangledBiEncoderConfig
from .head import DisentanglingHead
from .layers import ZeroStartLinear, unit_rms


class OutputLayers(nn.Module):
    """Takes a pooled vector to the general representation x, and x to the disentangled one, z."""

    def __init__(self, config: DisentangledBiEncoderConfig) -> None:
        super().__init__()
        self.config = config
        size, width = config.hidden_size, config.projection_size
        self.projection = (
            nn.Sequential(nn.Linear(size, width), nn.GELU(), ZeroStartLinear(width, size)) if width else None
        )
        self.head = (
            DisentanglingHead(size, config.num_factors, config.delta, config.head_rank) if config.use_head else None
        )

    def scale(self, vectors: Tensor) -> Tensor:
        """Bring vectors to one length, if only their direction counts."""
        return unit_rms(vectors) if self.config.similarity == "cosine" else vectors

    def forward(self, pooled: Tensor) -> Tensor:
        """Return x."""
        x = pooled
        if self.projection is not None:
            widen, activate, narrow = self.projection
            x = x + narrow(nn.functional.dropout(activate(widen(x)), self.config.projection_dropout, self.training))
        return self.scale(x)

    def disentangle(self, x: Tensor, with_kl: bool) -> tuple[Tensor | None, Tensor | None]:
        """Return z (Eq. 32) and the mean KL term. Without a head, both are None."""
        if self.head is None:
            return None, None
        noisy = self.training and self.config.head_noise
        if not (noisy or with_kl):
            return self.head.mean(x), None
        gaussians = self.head(x)
        z = gaussians.sample() if noisy else 0.5 * (gaussians.mu1 + gaussians.mu2)
        return z, gaussians.kl_per_dimension().mean() if with_kl else None
