"""A shipped model's trained weights and tag counts, in one small safetensors file."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import torch
from safetensors.torch import load_file, save
from torch import Tensor

from ..inventory import SenseInventory

_SCALES = ":scales"
_COUNTS = "tag_counts"
_LEVELS = 127


def write_difference(path: Path, weights: Mapping[str, Tensor], inventory: SenseInventory) -> None:
    """Store matrices in 8 bits, with a scale for each row, and the tag counts that are not WordNet's."""
    stored = dict(weights)
    for name, weight in weights.items():
        if weight.dim() > 1:
            scales = weight.abs().amax(1, keepdim=True).clamp(min=1e-12) / _LEVELS
            stored |= {name: (weight / scales).round().to(torch.int8), name + _SCALES: scales}
    wordnet = SenseInventory.wordnet()
    if inventory.has_own_text() or len(inventory) != len(wordnet):
        raise ValueError("A shipped model's inventory can differ from WordNet in its counts alone.")
    pairs = enumerate(zip(inventory, wordnet, strict=True))
    changed = [(row, sense.count) for row, (sense, original) in pairs if sense.count != original.count]
    path.write_bytes(save(stored | {_COUNTS: torch.tensor(changed, dtype=torch.int32).view(-1, 2)}))


def read_difference(path: Path) -> tuple[dict[str, Tensor], SenseInventory]:
    stored, wordnet = load_file(path), SenseInventory.wordnet()
    counts = dict(stored.pop(_COUNTS).tolist())
    recounted = (replace(sense, count=counts[row]) for row, sense in enumerate(wordnet) if row in counts)
    scales = {name.removesuffix(_SCALES): stored.pop(name) for name in list(stored) if name.endswith(_SCALES)}
    weights = {name: weight * scales[name] if name in scales else weight for name, weight in stored.items()}
    return weights, wordnet.with_senses(recounted) if counts else wordnet
