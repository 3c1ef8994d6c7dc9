"""Scoring targets with a bi-encoder: one pass for each window, and one ever for each gloss."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import torch

from ..errors import WSDError
from ..files import cache_folder
from ..inventory import Sense
from ..modeling import DisentangledBiEncoderForWSD
from ..processing import DisentangledBiEncoderProcessor, ResolvedTarget
from ..processing.padding import length_batches, unpad_ids
from ..processing.windows import Ids
from .precision import autocast
from .vector_cache import VectorCache, batch_tokens

#: Room for all of WordNet's 117,659 synsets and more: 400 MB at a width of 768.
GLOSS_CACHE_LIMIT = 130_000
_MAX_FILE_BYTES = 10**9


def _gloss_folder() -> Path | None:
    folder = os.environ.get("HF_WSD_GLOSS_CACHE") or str(cache_folder() / "glosses")
    return None if folder.lower() == "off" else Path(folder).expanduser().resolve()


class BiEncoderScorer:
    """`gloss_cache` holds the gloss vectors computed so far. It notices changed weights and definitions."""

    def __init__(self, processor: DisentangledBiEncoderProcessor) -> None:
        self.processor = processor
        self.gloss_cache = VectorCache(_gloss_folder(), GLOSS_CACHE_LIMIT, _MAX_FILE_BYTES)

    def share_caches(self, caches: Mapping[str, VectorCache]) -> None:
        """Use the gloss vectors that training has computed, if the gloss encoder is frozen. Others soon go stale."""
        self.gloss_cache = caches.get("gloss_vectors", VectorCache(limit=GLOSS_CACHE_LIMIT))

    def store_senses(
        self, model: DisentangledBiEncoderForWSD, senses: Iterable[Sense], precision: str, progress: bool
    ) -> None:
        """Follow `Scorer`."""
        if self.gloss_cache.folder is None:
            raise WSDError("HF_WSD_GLOSS_CACHE is off, so there is nowhere to keep gloss vectors.")
        self._fill(model, senses, precision, progress)
        if self.gloss_cache.store and self.gloss_cache.store.failure:
            raise WSDError(self.gloss_cache.store.failure)

    def __call__(
        self,
        model: DisentangledBiEncoderForWSD,
        passages: Sequence[tuple[str, list[ResolvedTarget]]],
        precision: str,
        batch_size: int | None,
        progress: bool,
        advance: Callable[[float], object],
    ) -> list[list[float]]:
        """Follow `Scorer`."""
        processor, device = self.processor, model.device
        items = [
            item
            for text, targets in passages
            for item in processor.items(text, [target for target in targets if len(target.senses) > 1])
        ]
        if not items:
            return []
        members: dict[Ids, list[int]] = {}
        for index, item in enumerate(items):
            members.setdefault(item.placement.window, []).append(index)
        windows = list(members)
        groups = [
            [index for row in rows for index in members[windows[row]]]
            for rows in length_batches([len(window) for window in windows], batch_tokens(device), batch_size)
        ]
        # All the missing glosses at once, so that they too are sorted by length.
        self._fill(model, (sense for item in items for sense in item.senses), precision, progress)

        probabilities: list[list[float]] = [[] for _ in items]
        for group in groups:
            batch = processor.collate([items[index]._replace(gold=()) for index in group])
            glosses = unpad_ids(batch["gloss_input_ids"], batch["gloss_attention_mask"])
            batch["gloss_vectors"] = torch.stack([self.gloss_cache[gloss] for gloss in glosses])
            with torch.no_grad(), autocast(precision, device):
                logits = model(**batch.to(device)).logits
            for index, row in zip(group, logits.softmax(1).tolist(), strict=True):
                probabilities[index] = row[: len(items[index].senses)]
            advance(len(group) / len(items))
        return probabilities

    def _fill(
        self, model: DisentangledBiEncoderForWSD, senses: Iterable[Sense], precision: str, progress: bool
    ) -> None:
        processor = self.processor
        glosses = processor.gloss_ids(dict.fromkeys(map(processor.gloss_text, senses)))
        self.gloss_cache.fill(model.gloss_vector_part(), glosses, processor.tokenizer.pad_token_id, precision, progress)
