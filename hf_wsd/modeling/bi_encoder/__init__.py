"""The disentangled bi-encoder (Zhang et al. 2022)."""
