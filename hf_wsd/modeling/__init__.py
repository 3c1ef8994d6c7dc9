"""Tensors to scores."""

from .base import WSDConfig, WSDModel
from .bi_encoder.configuration import DisentangledBiEncoderConfig
from .bi_encoder.modeling import DisentangledBiEncoderForWSD
from .pconan.configuration import PconanConfig
from .pconan.modeling import PconanForWSD

__all__ = [
    "DisentangledBiEncoderConfig",
    "DisentangledBiEncoderForWSD",
    "PconanConfig",
    "PconanForWSD",
    "WSDConfig",
    "WSDModel",
]
