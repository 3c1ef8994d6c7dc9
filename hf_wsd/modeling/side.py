"""What follows the encoder on one side of the bi-encoder."""

from torch import Tensor, nn

from .configuration_disentangled import DisentangledBiEncoderConfig
from .disentangling_head import DisentanglingHead, ZeroStartLinear
from .sense_links import unit_rms


class Side(nn.Module):
    """From a pooled vector to x, z and the KL term."""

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

    def project(self, pooled: Tensor) -> Tensor:
        """Return x."""
        x = pooled
        if self.projection is not None:
            widen, activate, narrow = self.projection
            x = x + narrow(nn.functional.dropout(activate(widen(x)), self.config.projection_dropout, self.training))
        return unit_rms(x) if self.config.similarity == "cosine" else x

    def disentangle(self, x: Tensor, with_kl: bool) -> tuple[Tensor | None, Tensor | None]:
        """Return z and the KL term."""
        if self.head is None:
            return None, None
        noisy = self.training and self.config.head_noise
        if not (noisy or with_kl):
            return self.head.mean(x), None
        gaussians = self.head(x)
        z = gaussians.sample() if noisy else 0.5 * (gaussians.mu1 + gaussians.mu2)
        return z, gaussians.kl_per_dimension().mean() if with_kl else None
