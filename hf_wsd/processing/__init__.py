"""Targets to tensors."""

from .base import WSDProcessor
from .bi_encoder.processor import DisentangledBiEncoderProcessor
from .pconan.processor import PconanProcessor

__all__ = ["DisentangledBiEncoderProcessor", "PconanProcessor", "WSDProcessor"]
