"""Noticing that a module would now compute something else."""

import itertools
import json
from typing import Any

import torch
import xxhash
from torch import nn
from transformers import PreTrainedConfig, PreTrainedModel

from .adapters import adapter_state

# These tell where a config came from, and change no result.
_PROVENANCE = ("_name_or_path", "transformers_version", "architectures", "dtype")


def fingerprint(module: nn.Module) -> str:
    """Hash a module's weights and buffers, its encoders' configs, and which of its adapters are on.

    Version counters would be cheaper, but they miss any edit that is made through `.data`.
    """
    digest = xxhash.xxh3_128()
    for tensor in itertools.chain(module.parameters(), module.buffers()):
        digest.update(f"{tensor.dtype}{list(tensor.shape)}".encode())
        digest.update(tensor.detach().cpu().reshape(-1).contiguous().view(torch.uint8).numpy().data)
    for part in module.modules():
        if isinstance(part, PreTrainedModel) and not part.config.sub_configs:
            digest.update(json.dumps(_settings(part.config), sort_keys=True, default=str).encode())
        digest.update(adapter_state(part).encode())
    return digest.hexdigest()


def _settings(config: PreTrainedConfig) -> dict[str, Any]:
    return {name: value for name, value in config.to_dict().items() if name not in _PROVENANCE}
