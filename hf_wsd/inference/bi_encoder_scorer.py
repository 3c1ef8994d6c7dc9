"""Scoring targets with a bi-encoder: one pass for each window, and one ever for each gloss."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import torch

from ..errors import WSDError
from ..inventory import Sense
from ..modeling import DisentangledBiEncoderForWSD
from ..processing import DisentangledBiEncoderProcessor, ResolvedTarget
from ..processing.padding import length_batches
from ..processing.windows import Ids
from .precision import autocast
from .sense_vectors import SenseVectors
from .vector_cache import VectorCache, batch_tokens


class BiEncoderScorer:
    def __init__(self, processor: DisentangledBiEncoderProcessor) -> None:
        self.processor = processor
        self.senses = SenseVectors(processor)

    def share_caches(self, caches: Mapping[str, VectorCache]) -> None:
        """Use the gloss vectors that training has computed. Any others soon go stale, so they stay off the disk."""
        self.senses.caches, self.senses.folder = dict(caches), None

    def store_senses(
        self, model: DisentangledBiEncoderForWSD, senses: Iterable[Sense], precision: str, progress: bool
    ) -> None:
        """Follow `Scorer`."""
        if self.senses.folder is None:
            raise WSDError("HF_WSD_GLOSS_CACHE is off, so there is nowhere to keep gloss vectors.")
        self.senses.fill(model, senses, precision, progress)
        for cache in self.senses.caches.values():
            if cache.store and cache.store.failure:
                raise WSDError(cache.store.failure)

    def reading_weight(self, model: DisentangledBiEncoderForWSD) -> float:
        return model.config.reading_weight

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
            for item in processor.items(text, [target for target in targets if target.needs_scores])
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
        self.senses.fill(model, (sense for item in items for sense in item.senses), precision, progress)

        scores: list[list[float]] = [[] for _ in items]
        for group in groups:
            batch, senses = processor.collate_targets([items[index] for index in group])
            batch["sense_vectors"] = torch.stack([self.senses[identity] for identity in senses])
            with torch.no_grad(), autocast(precision, device):
                logits = model(**{name: tensor.to(device) for name, tensor in batch.items()}, return_dict=True).logits
            for index, row in zip(group, logits.tolist(), strict=True):
                scores[index] = row[: len(items[index].senses)]
            advance(len(group) / len(items))
        return scores
