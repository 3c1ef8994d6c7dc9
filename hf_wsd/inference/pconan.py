"""Ranking senses with Pconan: greedy decoding, in rounds that are batched across passages."""

from collections import defaultdict
from collections.abc import Sequence

import torch

from ..modeling import PconanForWSD
from ..padding import batch_tokens, length_batches
from ..processing import PconanProcessor
from ..runtime.precision import autocast
from .prediction import Passage, RunOptions


class PconanRanker:
    def __init__(self, processor: PconanProcessor) -> None:
        self.processor = processor

    def __call__(self, model: PconanForWSD, passages: Sequence[Passage], options: RunOptions) -> None:
        processor, device = self.processor, model.device
        prepared = [processor.passage(text, [reading.resolved for reading in readings]) for text, readings in passages]
        decided = [processor.sole_senses(passage) for passage in prepared]
        rounds: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for number, passage in enumerate(prepared):
            for index, step in enumerate(passage.steps):
                if step.round:
                    rounds[step.round].append((number, index))

        total = sum(map(len, rounds.values()))
        for _, members in sorted(rounds.items()):
            items = [processor.item(prepared[number], index, decided[number]) for number, index in members]
            lengths = [processor.example_length([item]) for item in items]
            for rows in length_batches(lengths, batch_tokens(device), options.batch_size):
                batch = processor.collate([items[row]._replace(gold=()) for row in rows])
                with torch.no_grad(), autocast(options.precision, device):
                    logits = model(**batch.to(device), return_dict=True).logits
                for row, scores, best in zip(rows, logits.tolist(), logits.argmax(1).tolist(), strict=True):
                    (number, index), senses = members[row], items[row].senses
                    passages[number].readings[index].logits = scores[: len(senses)]
                    decided[number][index] = senses[best]
                options.advance(len(rows) / total)
