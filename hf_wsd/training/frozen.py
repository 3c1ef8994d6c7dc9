"""Computing a model's frozen parts once, and handing them to every batch that needs them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ..inference.vector_cache import VectorCache
from ..modeling.tower import FrozenPart
from ..processing.padding import unpad_ids
from ..processing.windows import Ids
from .arguments import WSDTrainingArguments


def _sequences(batch: Mapping[str, Tensor], prefix: str) -> list[Ids]:
    return unpad_ids(batch[f"{prefix}input_ids"], batch[f"{prefix}attention_mask"])


class FrozenOutputs:
    """`caches` holds a cache for each frozen argument of the model's `forward`."""

    def __init__(self) -> None:
        self.caches: dict[str, VectorCache] = {}
        self._prefixes: dict[str, str] = {}

    def compute(
        self, model: Any, batches: Iterable[Mapping[str, Tensor]], pad_id: int, args: WSDTrainingArguments
    ) -> None:
        """Encode everything in `batches`, and let the model take its starting measurements."""
        frozen: list[FrozenPart] = model.frozen_parts()
        unmeasured: list[FrozenPart] = model.unmeasured_parts()
        self._prefixes = {part.name: part.inputs for part in frozen}
        self.caches = {name: self.caches.get(name) or VectorCache(args.frozen_cache_dir) for name in self._prefixes}
        prefixes = {part.inputs for part in frozen + unmeasured}
        if not prefixes:
            return
        sequences: dict[str, dict[Ids, None]] = defaultdict(dict)
        for batch in batches:
            for prefix in prefixes:
                sequences[prefix] |= dict.fromkeys(_sequences(batch, prefix))

        def fill(cache: VectorCache, part: FrozenPart) -> VectorCache:
            cache.fill(part, list(sequences[part.inputs]), pad_id, args.precision, not args.disable_tqdm)
            return cache

        model.eval()
        for part in frozen:
            fill(self.caches[part.name], part)
        measurements = {}
        for part in unmeasured:
            cache = self.caches[part.name] if part.name in self.caches else fill(VectorCache(), part)
            measurements[part.name] = torch.stack([cache[sequence] for sequence in sequences[part.inputs]])
        if measurements:
            model.measure(**measurements)

    def add_to(self, batch: Any) -> Any:
        for name, prefix in self._prefixes.items():
            results = [self.caches[name][sequence] for sequence in _sequences(batch, prefix)]
            batch[name] = pad_sequence(results, batch_first=True)
        return batch
