from .configuration_disentangled import DisentangledBiEncoderConfig
from .configuration_pconan import PconanConfig
from .modeling_disentangled import DisentangledBiEncoderForWSD
from .modeling_pconan import PconanForWSD

__all__ = ["DisentangledBiEncoderConfig", "DisentangledBiEncoderForWSD", "PconanConfig", "PconanForWSD"]
