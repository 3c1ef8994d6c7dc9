"""What a model's ranker is given, and what it fills in."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, runtime_checkable

import torch

from ..inventory import Sense
from ..targets import ResolvedTarget


@dataclass(slots=True)
class Prediction:
    """One reading of a target, with its candidates' logits. A reading that needs no scores has none."""

    resolved: ResolvedTarget
    logits: list[float] = field(default_factory=list)

    @property
    def probabilities(self) -> list[float]:
        if not self.logits:
            return [1.0] * len(self.resolved.senses)
        return torch.tensor(self.logits, dtype=torch.float32).softmax(0).tolist()

    def ranked(self) -> list[tuple[Sense, float]]:
        """Return the candidates, best first. Among equals the earlier one wins."""
        return sorted(zip(self.resolved.senses, self.probabilities, strict=True), key=lambda pair: -pair[1])


class Passage(NamedTuple):
    """A record's text, with every reading that is still in the running."""

    text: str
    readings: list[Prediction]


class RunOptions(NamedTuple):
    """How to run a model over one chunk. `advance` is called after each pass with the share of the work that it did."""

    precision: str
    batch_size: int | None
    progress: bool
    advance: Callable[[float], object]


class Ranker(Protocol):
    def __call__(self, model: Any, passages: Sequence[Passage], options: RunOptions) -> None:
        """Set the `logits` of each reading that `needs_scores`."""


@runtime_checkable
class Precomputing(Protocol):
    """A ranker that encodes senses apart from their context."""

    def store(self, model: Any, senses: Iterable[Sense], precision: str, progress: bool) -> None:
        """Put on disk what tagging would compute for these senses."""
