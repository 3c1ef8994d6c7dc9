"""Text to tensors."""

from .processing_disentangled import DisentangledBiEncoderProcessor
from .target_finder import TargetFinder
from .targets import ResolvedTarget

__all__ = ["DisentangledBiEncoderProcessor", "ResolvedTarget", "TargetFinder"]
