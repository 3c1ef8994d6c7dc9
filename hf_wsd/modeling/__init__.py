"""Tensors to scores."""

from .configuration_disentangled import DisentangledBiEncoderConfig
from .modeling_disentangled import DisentangledBiEncoderForWSD, DisentangledBiEncoderOutput

__all__ = ["DisentangledBiEncoderConfig", "DisentangledBiEncoderForWSD", "DisentangledBiEncoderOutput"]
