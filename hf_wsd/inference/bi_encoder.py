"""Ranking senses with a bi-encoder: one pass for each window, and one ever for each gloss."""

from collections.abc import Iterable, Sequence

import torch

from ..errors import WSDError
from ..inventory import Sense
from ..modeling import DisentangledBiEncoderForWSD
from ..padding import batch_tokens, length_batches
from ..processing import DisentangledBiEncoderProcessor
from ..processing.bi_encoder.processor import Item
from ..processing.windows import Ids
from ..runtime.precision import autocast
from .prediction import Passage, Prediction, RunOptions
from .sense_vectors import SenseVectors


class BiEncoderRanker:
    def __init__(self, processor: DisentangledBiEncoderProcessor) -> None:
        self.processor = processor
        self.senses = SenseVectors(processor)

    def __call__(self, model: DisentangledBiEncoderForWSD, passages: Sequence[Passage], options: RunOptions) -> None:
        by_window: dict[Ids, list[tuple[Prediction, Item]]] = {}
        for text, readings in passages:
            doubtful = [reading for reading in readings if reading.resolved.needs_scores]
            items = self.processor.items(text, [reading.resolved for reading in doubtful])
            for reading, item in zip(doubtful, items, strict=True):
                by_window.setdefault(item.placement.window, []).append((reading, item))
        if not by_window:
            return
        windows, total = list(by_window), sum(map(len, by_window.values()))
        candidates = (sense for pairs in by_window.values() for _, item in pairs for sense in item.senses)
        self.senses.fill(model, candidates, options.precision, options.progress)
        for rows in length_batches(list(map(len, windows)), batch_tokens(model.device), options.batch_size):
            pairs = [pair for row in rows for pair in by_window[windows[row]]]
            logits = self._logits(model, [item for _, item in pairs], options.precision)
            for (reading, item), row in zip(pairs, logits, strict=True):
                reading.logits = row[: len(item.senses)]
            options.advance(len(pairs) / total)

    @torch.no_grad()
    def _logits(self, model: DisentangledBiEncoderForWSD, items: list[Item], precision: str) -> list[list[float]]:
        tensors, identities = self.processor.collate_targets(items)
        batch = {name: tensor.to(model.device) for name, tensor in tensors.items()}
        with autocast(precision, model.device):
            targets = model.encode_targets(
                batch["context_input_ids"], batch["context_attention_mask"], batch["target_spans"]
            )
        senses = torch.stack([self.senses[identity] for identity in identities])
        return model.score(targets, senses, batch["candidate_glosses"], batch["candidate_counts"])["logits"].tolist()

    def store(
        self, model: DisentangledBiEncoderForWSD, senses: Iterable[Sense], precision: str, progress: bool
    ) -> None:
        caches = self.senses.caches.values()
        if any(cache.folder is None for cache in caches):
            raise WSDError("HF_WSD_GLOSS_CACHE is off, so there is nowhere to keep gloss vectors.")
        self.senses.fill(model, senses, precision, progress)
        for cache in caches:
            if cache.store and cache.store.failure:
                raise WSDError(cache.store.failure)
