"""The one prediction routine, behind the pipeline, the command line and the trainer's evaluation.

record → readings → the ranker's scores on each reading → the winning readings
"""

import math
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import torch
from tqdm.auto import tqdm
from transformers.utils.logging import is_progress_bar_enabled

from ..corpora import Record
from ..errors import WSDError
from ..inventory import PARTS_OF_SPEECH
from ..modeling import WSDModel
from ..modeling.fingerprint import fingerprint
from ..modeling.views import unwrapped
from ..processing import WSDProcessor
from ..runtime.precision import resolve_precision
from ..runtime.reduced_precision import prediction_view
from ..targets import ResolvedTarget
from ..targets.choices import Option, settle
from .architectures import architecture_of, check_pair
from .prediction import Passage, Precomputing, Prediction, RunOptions

# Records are read this far ahead: enough to sort windows by length, little enough to stream.
_CHUNK_CHARACTERS = 40_000
_QUIET_SECONDS = 5
# At a `reading_weight` of 1, the model all but never rescues a reading that the finder puts this far behind.
_READING_MARGIN = 4
_FIRST_PROCESS = os.getpid()

T = TypeVar("T")
#: A record's choices, each between rival readings of the words that start at one place.
Choices = list[list[Option[Prediction]]]


class Predictor:
    """Predicts senses. Gold labels play no part, and the model is never changed, not even its mode.

    Args:
        precision: `fp32`, `bf16`, `fp16`, `int8`, or `auto` for the fastest that the device has.
    """

    def __init__(self, model: WSDModel, processor: WSDProcessor, precision: str = "auto") -> None:
        self.model = unwrapped(model)
        self.processor = processor
        self.precision = precision
        check_pair(self.model, processor)
        resolve_precision(precision, self.model)
        self.ranker = architecture_of(model.config).ranker(processor)
        self._view: tuple[object, Any] = (None, None)
        self._lock = threading.RLock()  # Threads take turns at the ranker's caches.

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

    def predict_chunk(self, chunk: list[Record], bar: tqdm, batch_size: int | None = None) -> list[list[Prediction]]:
        """Predict for records all at once, and move a `progress_bar` on by their characters."""
        characters = sum(len(record.text) for record in chunk)
        end = bar.n + characters

        def advance(share: float) -> None:
            bar.update(min(share * characters, end - bar.n))  # Rounded shares can add up to more than the whole.

        with self.predicting() as (model, precision):
            choices = self.choices(chunk)
            passages = [
                Passage(record.text, [option.reading for options in of_record for option in options])
                for record, of_record in zip(chunk, choices, strict=True)
            ]
            self.ranker(model, passages, RunOptions(precision, batch_size, not bar.disable, advance))
        if bar.format_dict["elapsed"] >= _QUIET_SECONDS:
            bar.clear()  # The caller may print the results on the same terminal.
        for record, passage in zip(chunk, passages, strict=True):
            _check_finite(record, passage)

        def support(reading: Prediction) -> float:
            return self._reading_weight * max(reading.logits, default=-math.inf)

        return [list(settle(of_record, support)) for of_record in choices]

    def choices(self, records: Sequence[Record]) -> list[Choices]:
        """Return the readings of each record that are still in the running, not yet scored."""
        found = self.processor.resolver.choices_in_each(records, self._reading_weight * _READING_MARGIN)
        return [[list(map(_unscored, options)) for options in choices] for choices in found]

    @contextmanager
    def predicting(self) -> Iterator[tuple[Any, str]]:
        """Yield a view of the model as it is now, in eval mode and ready for the precision, and that precision."""
        model = self.model
        with self._lock, _safe_after_fork(model.device):
            precision = resolve_precision(self.precision, model)
            state = (fingerprint(model), model.config.digest(model.adjustable_settings), model.device, precision)
            if state != self._view[0]:
                self._view = (state, prediction_view(model, precision))
            yield self._view[1], precision

    def identity(self) -> str:
        """Digest all that the predictions depend on."""
        precision = resolve_precision(self.precision, self.model)
        return f"{fingerprint(self.model)} {self.model.config.digest()} {precision} {self.processor.digest()}"

    def fill_cache(self, progress: bool = True) -> None:
        """Put on disk the gloss vectors of all the inventory's ambiguous words."""
        if not isinstance(self.ranker, Precomputing):
            raise WSDError(
                "This model reads each definition together with its context, so nothing can be computed ahead."
            )
        inventory = self.processor.inventory
        groups = (inventory.senses(lemma, pos) for lemma in inventory.lemmas() for pos in PARTS_OF_SPEECH)
        senses = [sense for rivals in groups if len(rivals) > 1 for sense in rivals]
        with self.predicting() as (model, precision):
            self.ranker.store(model, senses, precision, progress)

    @property
    def _reading_weight(self) -> float:
        """It is 0 for a model without this setting, whose logits cannot be compared between readings."""
        return getattr(self.model.config, "reading_weight", 0)


def _unscored(option: Option[ResolvedTarget]) -> Option[Prediction]:
    return Option(option.start, Prediction(option.reading), option.logit, option.covers)


def _check_finite(record: Record, passage: Passage) -> None:
    for reading in passage.readings:
        if not math.isfinite(sum(reading.logits)):
            word = record.text[reading.resolved.target.start : reading.resolved.target.end]
            raise WSDError(
                f"{record.where}: the model's scores for {word!r} are not finite. Its weights are damaged, or overflow "
                "in half precision: load them as float32, and try the precision fp32."
            )


def is_forked() -> bool:
    return os.getpid() != _FIRST_PROCESS


@contextmanager
def _safe_after_fork(device: torch.device) -> Iterator[None]:
    """Neither a GPU nor OpenMP's threads survive a fork, and waiting for those threads would hang."""
    if not is_forked():
        yield
        return
    if device.type != "cpu":
        raise WSDError(f"A forked process cannot use a model on {device}. Use one process.")
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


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
