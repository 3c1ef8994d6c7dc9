"""The one prediction routine, behind the pipeline, the scorer and the trainer's evaluation."""

import hashlib
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from tqdm.auto import tqdm
from transformers.utils.logging import is_progress_bar_enabled

from ..corpora import Record
from ..inventory import PARTS_OF_SPEECH, Sense
from ..modeling.fingerprint import fingerprint
from ..processing import ResolvedTarget
from .architectures import architecture_of, check_pair
from .precision import resolve_precision
from .rounding import rounded_view

# Records are read this far ahead: enough to sort windows by length, little enough to stream.
_CHUNK_CHARACTERS = 40_000
_QUIET_SECONDS = 5
# Tokenizers, the gloss cache and a model's mode are shared state. One pass uses every core anyway.
_LOCK = threading.RLock()
_FIRST_PROCESS = os.getpid()

T = TypeVar("T")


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
        self._rounded: tuple[object, Any] = (None, None)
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
        progress = is_progress_bar_enabled() if progress is None else progress
        total = sum(len(record.text) for record in records) if isinstance(records, list) else None
        with progress_bar(total, progress) as bar:
            for chunk in chunks(records, lambda record: record):
                yield from zip(chunk, self.predict_chunk(chunk, bar, batch_size), strict=True)

    def identity(self) -> str:
        """Digest all that the predictions depend on."""
        model, processor = self.model, self.processor
        parts = (
            [getattr(model.config, name) for name in model.config.setting_types()],
            fingerprint(model),
            resolve_precision(self.precision, model),
            processor.to_dict(),
            processor.inventory.digest(),
            fingerprint(processor.target_finder.network),
        )
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    def fill_cache(self, progress: bool = True) -> None:
        """Put on disk the gloss vectors of all the inventory's ambiguous words."""
        inventory = self.processor.inventory
        groups = (inventory.senses(lemma, pos) for lemma in inventory.lemmas() for pos in PARTS_OF_SPEECH)
        senses = [sense for rivals in groups if len(rivals) > 1 for sense in rivals]
        with self.predicting() as (model, precision):
            self.scorer.store_senses(model, senses, precision, progress)

    def predict_chunk(self, chunk: list[Record], bar: tqdm, batch_size: int | None = None) -> list[list[Prediction]]:
        """Predict for records all at once, and move a `progress_bar` on by their characters."""
        if os.getpid() != _FIRST_PROCESS:
            torch.set_num_threads(1)  # OpenMP's threads do not survive a fork, and waiting for them would hang.
        characters = sum(len(record.text) for record in chunk)
        with self.predicting() as (model, precision):
            resolved = self.processor.resolver.resolve_each(chunk)
            passages = [(record.text, targets) for record, targets in zip(chunk, resolved, strict=True)]
            scores = iter(
                self.scorer(
                    model,
                    passages,
                    precision,
                    batch_size,
                    not bar.disable,
                    lambda share: bar.update(share * characters),
                )
            )
        if bar.format_dict["elapsed"] >= _QUIET_SECONDS:
            bar.clear()  # The caller may print the results on the same terminal.
        return [
            [
                Prediction(target, next(scores) if len(target.senses) > 1 else [1.0] * len(target.senses))
                for target in targets
            ]
            for targets in resolved
        ]

    @contextmanager
    def predicting(self) -> Iterator[tuple[Any, str]]:
        """Yield the model in eval mode, as the precision needs it, and that precision."""
        with _LOCK:
            was_training = self.model.training
            self.model.eval()
            try:
                precision = resolve_precision(self.precision, self.model)
                yield self.model if precision == "fp32" else self._rounded_model(precision), precision
            finally:
                self.model.train(was_training)

    def _rounded_model(self, precision: str) -> Any:
        if (state := (fingerprint(self.model), self.model.device, precision)) != self._rounded[0]:
            self._rounded = (state, rounded_view(self.model, precision))
        return self._rounded[1]


def progress_bar(characters: int | None, shown: bool) -> tqdm:
    return tqdm(
        desc="Tagging",
        total=characters,
        unit=" chars",
        unit_scale=True,
        delay=_QUIET_SECONDS,
        leave=False,
        disable=not shown,
    )


def chunks(items: Iterable[T], record_of: Callable[[T], Record]) -> Iterator[list[T]]:
    """Group the items into what is predicted at once."""
    chunk: list[T] = []
    size = 0
    for item in items:
        chunk.append(item)
        size += len(record_of(item).text) + 1
        if size >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
