"""The one prediction routine, behind the pipeline, the scorer and the trainer's evaluation."""

import math
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from tqdm.auto import tqdm
from transformers.utils.logging import is_progress_bar_enabled

from ..collector import collector_paused
from ..corpora import Record
from ..errors import WSDError
from ..inventory import PARTS_OF_SPEECH, Sense
from ..modeling.fingerprint import fingerprint
from ..modeling.views import uncompiled
from ..processing import ResolvedTarget
from ..processing.choices import settle
from ..processing.targets import Choice
from .architectures import architecture_of, check_pair
from .precision import resolve_precision
from .rounding import rounded_view

# Records are read this far ahead: enough to sort windows by length, little enough to stream.
_CHUNK_CHARACTERS = 40_000
_QUIET_SECONDS = 5
# At a `reading_weight` of 1, the model all but never rescues a reading that the finder puts this far behind.
_READING_MARGIN = 4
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
        self.model = uncompiled(model)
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
        model = self.model
        precision = resolve_precision(self.precision, model)
        return " ".join([fingerprint(model), model.config.digest(), precision, self.processor.digest()])

    def fill_cache(self, progress: bool = True) -> None:
        """Put on disk the gloss vectors of all the inventory's ambiguous words."""
        inventory = self.processor.inventory
        groups = (inventory.senses(lemma, pos) for lemma in inventory.lemmas() for pos in PARTS_OF_SPEECH)
        senses = [sense for rivals in groups if len(rivals) > 1 for sense in rivals]
        with self.predicting() as (model, precision):
            self.scorer.store_senses(model, senses, precision, progress)

    @collector_paused()
    def predict_chunk(self, chunk: list[Record], bar: tqdm, batch_size: int | None = None) -> list[list[Prediction]]:
        """Predict for records all at once, and move a `progress_bar` on by their characters."""
        if is_forked():
            if self.model.device.type != "cpu":
                raise WSDError(f"A forked process cannot use a model on {self.model.device}. Use one process.")
            torch.set_num_threads(1)  # OpenMP's threads do not survive a fork, and waiting for them would hang.
        characters = sum(len(record.text) for record in chunk)
        end = bar.n + characters

        def advance(share: float) -> None:
            bar.update(min(share * characters, end - bar.n))  # Rounded shares can add up to more than the whole.

        with self.predicting() as (model, precision):
            choices, passages = self.readings(chunk)
            scores = self.scorer(model, passages, precision, batch_size, not bar.disable, advance)
        if bar.format_dict["elapsed"] >= _QUIET_SECONDS:
            bar.clear()  # The caller may print the results on the same terminal.
        scored = (target for _, targets in passages for target in targets if target.needs_scores)
        logits = dict(zip(map(id, scored), scores, strict=True))
        if not math.isfinite(sum(map(sum, scores))):
            self._refuse_scores(chunk, passages, logits)
        weight = self.scorer.reading_weight(self.model)
        return [
            [
                Prediction(target, _softmax(logits[id(target)]) if target.needs_scores else [1.0] * len(target.senses))
                for target in settle(own, lambda rival: weight * max(logits.get(id(rival), [-math.inf])))
            ]
            for own in choices
        ]

    def _refuse_scores(self, chunk: list[Record], passages: Any, logits: dict[int, list[float]]) -> None:
        for record, (text, targets) in zip(chunk, passages, strict=True):
            for own in targets:
                if not all(map(math.isfinite, logits.get(id(own), ()))):
                    raise WSDError(
                        f"{record.where}: the model's scores for {text[own.target.start : own.target.end]!r} are not "
                        "finite. Its weights are damaged, or overflow in half precision: load them as float32, "
                        "and try the precision fp32."
                    )

    def readings(self, records: Sequence[Record]) -> tuple[list[list[Choice]], list[tuple[str, list[ResolvedTarget]]]]:
        """Return each record's choices, and its text with every reading that is still in the running."""
        margin = self.scorer.reading_weight(self.model) * _READING_MARGIN
        choices = self.processor.resolver.choices_in_each(records, margin)
        return choices, [
            (record.text, [option.reading for options in own for option in options])
            for record, own in zip(records, choices, strict=True)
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


def is_forked() -> bool:
    return os.getpid() != _FIRST_PROCESS


def _softmax(logits: list[float]) -> list[float]:
    return torch.tensor(logits, dtype=torch.float32).softmax(0).tolist()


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
