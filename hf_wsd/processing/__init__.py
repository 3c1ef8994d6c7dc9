"""Text to tensors."""

from .processing_disentangled import DisentangledBiEncoderProcessor
from .processing_pconan import PconanProcessor
from .target_finder import TargetFinder
from .targets import ResolvedTarget

__all__ = ["DisentangledBiEncoderProcessor", "PconanProcessor", "ResolvedTarget", "TargetFinder"]
