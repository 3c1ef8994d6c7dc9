"""Noticing that weights have changed."""

import hashlib

import torch
from torch import nn

_INTEGERS = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}


def fingerprint(module: nn.Module) -> str:
    """Digest a module's weights at the speed of reading them.

    Version counters would be cheaper, but they miss any edit that is made through `.data`.
    """
    sums = []
    for weight in module.parameters():
        bits = weight.detach().view(_INTEGERS[weight.element_size()])
        sums.append(bits.sum(dtype=bits.dtype).long())  # Exact, since integers wrap around.
    return hashlib.sha256(str(torch.stack(sums).tolist()).encode()).hexdigest()[:24]
