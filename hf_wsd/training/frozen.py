"""Computing a model's frozen parts once, and handing them to every batch that needs them."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ..inference.precision import resolve_precision
from ..inference.rounding import rounded_view
from ..inference.sense_vectors import MAX_FILE_BYTES, gloss_folder
from ..inference.vector_cache import VectorCache
from ..modeling.tower import FrozenPart
from ..processing.padding import unpad_ids
from .arguments import WSDTrainingArguments
from .examples import Example

_ITEMS_AT_ONCE = 20_000


def _sequences(batch: Mapping[str, Tensor], prefix: str) -> list[bytes]:
    return unpad_ids(batch[f"{prefix}input_ids"], batch[f"{prefix}attention_mask"])


class FrozenOutputs:
    """`caches` holds a cache for each frozen argument of the model's `forward`."""

    def __init__(self) -> None:
        self.caches: dict[str, VectorCache] = {}
        self._parts: list[tuple[str, str, Any]] = []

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

    def compute(self, model: Any, processor: Any, examples: list[Example], args: WSDTrainingArguments) -> None:
        """Encode everything in `examples`, and let the model take its starting measurements."""
        frozen: list[FrozenPart] = model.frozen_parts()
        unmeasured: list[FrozenPart] = model.unmeasured_parts()
        self._parts = [(part.name, part.inputs, part.gather) for part in frozen]
        self.open(model, args)
        prefixes = {part.inputs for part in frozen + unmeasured}
        if not prefixes:
            return
        sequences: dict[str, dict[bytes, None]] = defaultdict(dict)
        items = [item for example in examples for item in example]
        for start in range(0, len(items), _ITEMS_AT_ONCE):
            batch = processor.collate(items[start : start + _ITEMS_AT_ONCE])
            for prefix in prefixes:
                sequences[prefix] |= dict.fromkeys(_sequences(batch, prefix))

        model.eval()
        pad_id = processor.tokenizer.pad_token_id
        precision = resolve_precision(args.prediction_precision or args.precision, model)
        rounded = rounded_view(model, precision)
        # What no trained layer of an encoder follows is computed as prediction will compute it.
        final = {own.name: own for own in rounded.sense_parts() + rounded.target_parts()}

        def fill(cache: VectorCache, part: FrozenPart) -> VectorCache:
            own, rounding = (final[part.name], precision) if part.name in final else (part, args.precision)
            cache.fill(own, sequences[part.inputs], pad_id, rounding, not args.disable_tqdm)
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
        for name, prefix, gather in self._parts:
            results = [self.caches[name][sequence] for sequence in _sequences(batch, prefix)]
            if gather is not None:
                batch[name] = gather(results, batch)
            else:
                batch[name] = torch.stack(results) if results[0].dim() == 1 else pad_sequence(results, batch_first=True)
        return batch
