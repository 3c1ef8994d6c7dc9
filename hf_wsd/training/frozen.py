"""Computing a model's frozen parts once, and handing them to every batch that needs them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ..inference.int8 import int8_view
from ..inference.precision import resolve_precision
from ..inference.sense_vectors import MAX_FILE_BYTES, gloss_folder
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

    def open(self, model: Any, args: WSDTrainingArguments) -> dict[str, VectorCache]:
        """Return the caches. With no folder of their own, frozen gloss vectors are shared with tagging."""
        shared = () if args.frozen_cache_dir else [part.name for part in model.sense_parts()]
        for name in (part.name for part in model.frozen_parts() if part.name not in self.caches):
            self.caches[name] = (
                VectorCache(gloss_folder(), max_bytes=MAX_FILE_BYTES)
                if name in shared
                else VectorCache(args.frozen_cache_dir)
            )
        return self.caches

    def compute(
        self, model: Any, batches: Iterable[Mapping[str, Tensor]], pad_id: int, args: WSDTrainingArguments
    ) -> None:
        """Encode everything in `batches`, and let the model take its starting measurements."""
        frozen: list[FrozenPart] = model.frozen_parts()
        unmeasured: list[FrozenPart] = model.unmeasured_parts()
        self._prefixes = {part.name: part.inputs for part in frozen}
        self.open(model, args)
        prefixes = {part.inputs for part in frozen + unmeasured}
        if not prefixes:
            return
        sequences: dict[str, dict[Ids, None]] = defaultdict(dict)
        for batch in batches:
            for prefix in prefixes:
                sequences[prefix] |= dict.fromkeys(_sequences(batch, prefix))

        model.eval()
        precision = resolve_precision(args.prediction_precision or args.precision, model)
        rounded: Any = int8_view(model) if precision == "int8" else model
        sense_parts = {own.name: own for own in rounded.sense_parts()}

        def fill(cache: VectorCache, part: FrozenPart) -> VectorCache:
            own, rounding = (sense_parts[part.name], precision) if part.name in sense_parts else (part, args.precision)
            cache.fill(own, list(sequences[part.inputs]), pad_id, rounding, not args.disable_tqdm)
            return cache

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
            batch[name] = torch.stack(results) if results[0].dim() == 1 else pad_sequence(results, batch_first=True)
        return batch
