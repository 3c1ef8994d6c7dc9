"""The one prediction routine, behind the pipeline, the scorer and the trainer's evaluation."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from tqdm.auto import tqdm
from transformers.utils.logging import is_progress_bar_enabled

from ..corpora import Record
from ..inventory import PARTS_OF_SPEECH, Sense
from ..modeling.fingerprint import fingerprint
from ..processing import ResolvedTarget
from .architectures import architecture_of, check_pair
from .int8 import int8_view
from .precision import resolve_precision

# Records are read this far ahead: enough to sort windows by length, little enough to stream.
_CHUNK_CHARACTERS = 40_000
_QUIET_SECONDS = 5
# Tokenizers, the gloss cache and a model's mode are shared state. One pass uses every core anyway.
_LOCK = threading.RLock()
_FIRST_PROCESS = os.getpid()


@dataclass(frozen=True, slots=True)
class Prediction:
    """A target and the probability of each of its candidates."""

    resolved: ResolvedTarget
    probabilities: list[float]

    def ranked(self) -> list[tuple[Sense, float]]:
        """Return the candidates, best first. Among equals the earlier one wins."""
        return sorted(zip(self.resolved.senses, self.probabilities, strict=True), key=lambda pair: -pair[1])


class Predictor:
    """Predicts senses. Gold labels play no part.

    Args:
        precision: `fp32`, `bf16`, `fp16`, `int8`, or `auto` for the fastest that the device has.
    """

    def __init__(self, model: Any, processor: Any, precision: str = "auto") -> None:
        self.model = model
        self.processor = processor
        self.precision = precision
        check_pair(model, processor)
        self.scorer = architecture_of(model.config).scorer(processor)
        self._int8: tuple[str, Any] = ("", None)
        resolve_precision(precision, model)

    def __reduce__(self) -> tuple[Any, ...]:
        return Predictor, (self.model, self.processor, self.precision)  # Packed int8 weights cannot be pickled.

    def predict(
        self, records: Iterable[Record], batch_size: int | None = None, progress: bool | None = None
    ) -> Iterator[tuple[Record, list[Prediction]]]:
        """Yield each record with its predictions, in order.

        Args:
            batch_size: The most windows in one pass. Passes are limited by their number of tokens anyway.
            progress: Show a bar on standard error once a job has run for some seconds. By default,
                whenever transformers shows its own.
        """
        if os.getpid() != _FIRST_PROCESS:
            torch.set_num_threads(1)  # OpenMP's threads do not survive a fork, and waiting for them would hang.
        progress = is_progress_bar_enabled() if progress is None else progress
        total = sum(len(record.text) for record in records) if isinstance(records, list) else None
        with tqdm(
            desc="Tagging",
            total=total,
            unit=" chars",
            unit_scale=True,
            delay=_QUIET_SECONDS,
            leave=False,
            disable=not progress,
        ) as bar:
            for chunk in _chunks(records):
                with _LOCK:
                    predictions = self._predict_chunk(chunk, batch_size, progress, bar)
                if bar.format_dict["elapsed"] >= _QUIET_SECONDS:
                    bar.clear()  # The caller may print the results on the same terminal.
                yield from zip(chunk, predictions, strict=True)

    def fill_cache(self, progress: bool = True) -> None:
        """Put on disk the gloss vectors of all the inventory's ambiguous words."""
        inventory = self.processor.inventory
        groups = (inventory.senses(lemma, pos) for lemma in inventory.lemmas() for pos in PARTS_OF_SPEECH)
        senses = [sense for rivals in groups if len(rivals) > 1 for sense in rivals]
        with _LOCK, self._predicting() as (model, precision):
            self.scorer.store_senses(model, senses, precision, progress)

    def _predict_chunk(
        self, chunk: list[Record], batch_size: int | None, progress: bool, bar: tqdm
    ) -> list[list[Prediction]]:
        resolved = [self.processor.resolver.resolve(record) for record in chunk]
        passages = [(record.text, targets) for record, targets in zip(chunk, resolved, strict=True)]
        characters = sum(len(record.text) for record in chunk)
        with self._predicting() as (model, precision):
            scores = iter(
                self.scorer(
                    model, passages, precision, batch_size, progress, lambda share: bar.update(share * characters)
                )
            )
        return [
            [
                Prediction(target, next(scores) if len(target.senses) > 1 else [1.0] * len(target.senses))
                for target in targets
            ]
            for targets in resolved
        ]

    @contextmanager
    def _predicting(self) -> Iterator[tuple[Any, str]]:
        """Yield the model in eval mode, as the precision needs it, and that precision."""
        was_training = self.model.training
        self.model.eval()
        try:
            precision = resolve_precision(self.precision, self.model)
            yield self._int8_model() if precision == "int8" else self.model, precision
        finally:
            self.model.train(was_training)

    def _int8_model(self) -> Any:
        if (weights := fingerprint(self.model)) != self._int8[0]:
            self._int8 = (weights, int8_view(self.model))
        return self._int8[1]


def _chunks(records: Iterable[Record]) -> Iterator[list[Record]]:
    chunk: list[Record] = []
    size = 0
    for record in records:
        chunk.append(record)
        size += len(record.text) + 1
        if size >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
