"""Scoring targets with Pconan: greedy decoding, in rounds that are batched across passages."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

import torch

from ..errors import WSDError
from ..inventory import Sense
from ..modeling import PconanForWSD
from ..processing import PconanProcessor, ResolvedTarget
from ..processing.padding import length_batches
from .precision import autocast
from .vector_cache import VectorCache, batch_tokens


class PconanScorer:
    def __init__(self, processor: PconanProcessor) -> None:
        self.processor = processor

    def share_caches(self, caches: Mapping[str, VectorCache]) -> None:
        """Every vector depends on its context, so none is kept."""

    def store_senses(self, model: PconanForWSD, senses: Iterable[Sense], precision: str, progress: bool) -> None:
        raise WSDError("Pconan reads each definition together with its context, so nothing can be computed ahead.")

    def reading_weight(self, model: PconanForWSD) -> float:
        """Its logits compare only within one list of candidates."""
        return 0

    def __call__(
        self,
        model: PconanForWSD,
        passages: Sequence[tuple[str, list[ResolvedTarget]]],
        precision: str,
        batch_size: int | None,
        progress: bool,
        advance: Callable[[float], object],
    ) -> list[list[float]]:
        """Follow `Scorer`."""
        processor, device = self.processor, model.device
        prepared = [processor.passage(text, targets) for text, targets in passages]
        decided = [processor.sole_senses(passage) for passage in prepared]
        rounds: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for number, passage in enumerate(prepared):
            for index, step in enumerate(passage.steps):
                if step.round:
                    rounds[step.round].append((number, index))

        total = sum(map(len, rounds.values()))
        scored: dict[tuple[int, int], list[float]] = {}
        for _, members in sorted(rounds.items()):
            items = [processor.item(prepared[number], index, decided[number]) for number, index in members]
            lengths = [processor.example_length([item]) for item in items]
            for rows in length_batches(lengths, batch_tokens(device), batch_size):
                batch = processor.collate([items[row]._replace(gold=()) for row in rows])
                with torch.no_grad(), autocast(precision, device):
                    logits = model(**batch.to(device), return_dict=True).logits
                for row, scores in zip(rows, logits.tolist(), strict=True):
                    (number, index), senses = members[row], items[row].senses
                    scored[number, index] = scores[: len(senses)]
                    decided[number][index] = senses[max(range(len(senses)), key=scores.__getitem__)]
                advance(len(rows) / total)
        return [scored[target] for target in sorted(scored)]
