"""Stand-ins for a tower, or for its frozen layers, that compute each text only once.

They are called as the module that they replace is, so the model knows nothing of them.
"""

from array import array
from collections.abc import Collection
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from tqdm.auto import tqdm
from transformers import PreTrainedModel

from ..modeling.bi_encoder.pooling import whole_spans
from ..modeling.fingerprint import fingerprint
from ..modeling.views import eval_view
from ..padding import batch_tokens, length_batches, pad_ids
from .precision import autocast
from .vector_cache import VectorCache

_TOKENS_BETWEEN_WRITES = 16384
#: A key is a span's start and end and then its text's ids, all as 32-bit integers.
_SPAN_BYTES = 8


class CachedTower(nn.Module):
    """Stands in for a `Tower` whose weights do not change while it is in use.

    Args:
        name: For the progress bar and the cache's file, such as `gloss`.
        encoder: What missing vectors are computed with, at `precision`. The one that a call hands in is not used.
    """

    def __init__(
        self, name: str, original: Any, encoder: Any, cache: VectorCache, precision: str, progress: bool
    ) -> None:
        super().__init__()
        self.name, self.cache, self.precision, self.progress = name, cache, precision, progress
        self._originals = original, eval_view(encoder)  # In a tuple, so that their weights do not count as ours.
        pooling = getattr(original, "pooling", "tokens")
        cache.switch_to(f"{name}-{pooling}-{precision}-{fingerprint(original.part_of(encoder))}")

    def forward(self, encoder: PreTrainedModel, ids: Tensor, mask: Tensor, spans: Tensor | None = None) -> Tensor:
        keys = self.keys(ids, mask, spans)
        self.fill(dict.fromkeys(keys))
        return self._join([self.cache.vectors[key] for key in keys]).to(ids.device)

    @staticmethod
    def keys(ids: Tensor, mask: Tensor, spans: Tensor | None = None) -> list[bytes]:
        """Return the cache's key for each span, by default for each whole text."""
        rows, width = ids.int().cpu().numpy().tobytes(), 4 * ids.shape[1]
        texts = [rows[row * width : row * width + 4 * length] for row, length in enumerate(mask.sum(1).tolist())]
        listed = (whole_spans(mask) if spans is None else spans).tolist()
        return [array("i", span).tobytes() + texts[row] for row, *span in listed]

    def fill(self, keys: Collection[bytes]) -> None:
        if missing := self.cache.load(keys):
            self._compute(missing)

    def _compute(self, keys: list[bytes]) -> None:
        keys_of: dict[bytes, list[bytes]] = {}
        for key in keys:
            keys_of.setdefault(key[_SPAN_BYTES:], []).append(key)
        texts, encoder = list(keys_of), self._originals[1]
        lengths = [len(text) // 4 for text in texts]
        # One block holds all the results: small tensors left among the passes' large ones would fragment the heap.
        block, used, unsaved, unsaved_tokens = None, 0, {}, 0
        title = f"{self.name.capitalize()} vectors"
        with tqdm(
            desc=title, total=sum(lengths), unit=" tokens", delay=5, leave=False, disable=not self.progress
        ) as bar:
            for rows in length_batches(lengths, batch_tokens(encoder.device)):
                ids, mask = pad_ids([array("i", texts[row]) for row in rows], encoder.config.pad_token_id or 0)
                batch_keys = [(place, key) for place, row in enumerate(rows) for key in keys_of[texts[row]]]
                spans = torch.tensor([(place, *array("i", key[:_SPAN_BYTES])) for place, key in batch_keys])
                with torch.no_grad(), autocast(self.precision, encoder.device):
                    results = self._run(*(tensor.to(encoder.device) for tensor in (ids, mask, spans)))
                if block is None:
                    block = results[0].new_empty(self._vector_count(keys, lengths), results[0].shape[-1])
                for (_, key), result in zip(batch_keys, results, strict=True):
                    count = len(result) if result.dim() == 2 else 1
                    unsaved[key] = block[used : used + count].view_as(result).copy_(result)
                    used += count
                bar.update(tokens := int(mask.sum()))
                if (unsaved_tokens := unsaved_tokens + tokens) >= _TOKENS_BETWEEN_WRITES:
                    self.cache.add(unsaved)
                    unsaved, unsaved_tokens = {}, 0
        self.cache.add(unsaved)

    def _run(self, ids: Tensor, mask: Tensor, spans: Tensor) -> list[Tensor]:
        tower, encoder = self._originals
        return list(tower(encoder, ids, mask, spans).cpu())

    def _vector_count(self, keys: list[bytes], lengths: list[int]) -> int:
        return len(keys)

    def _join(self, results: list[Tensor]) -> Tensor:
        return torch.stack(results)


class CachedLayers(CachedTower):
    """Stands in for the `FrozenLayers` under a tuned tower. It keeps a vector for each token."""

    def forward(self, encoder: PreTrainedModel, ids: Tensor, mask: Tensor, spans: Tensor | None = None) -> Tensor:
        states = super().forward(encoder, ids, mask)
        return nn.functional.pad(states, (0, 0, 0, ids.shape[1] - states.shape[1]))

    def _run(self, ids: Tensor, mask: Tensor, spans: Tensor) -> list[Tensor]:
        layers, encoder = self._originals
        return [states[:end] for states, end in zip(layers(encoder, ids, mask).cpu(), spans[:, 2], strict=True)]

    def _vector_count(self, keys: list[bytes], lengths: list[int]) -> int:
        return sum(lengths)

    def _join(self, results: list[Tensor]) -> Tensor:
        return pad_sequence(results, batch_first=True)
