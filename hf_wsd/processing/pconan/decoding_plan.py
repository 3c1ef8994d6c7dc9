"""The order in which Pconan decides a text's words, and which earlier decisions each one sees."""

import bisect
from collections.abc import Sequence
from typing import NamedTuple

from .sequences import Span


class Step(NamedTuple):
    """When a target is decided, and the targets whose definitions it then sees, nearest first.

    Round 0 is for words with one sense or none, which need no pass.
    """

    round: int
    neighbours: tuple[int, ...]


def plan_decoding(
    spans: Sequence[Span], windows: Sequence[Span], sense_counts: Sequence[int], limit: int, max_rounds: int | None
) -> list[Step]:
    """Decide words from the fewest senses to the most, each seeing the `limit` nearest decided ones in its window.

    A word's round is the first in which all that it sees has been decided, so the rounds give what deciding one
    word at a time would. With `max_rounds`, words of the last round are seen by no other.
    """
    steps = [Step(0, ())] * len(spans)
    decided: list[tuple[Span, int]] = []
    for index in sorted(range(len(spans)), key=lambda index: (sense_counts[index], spans[index])):
        (first, stop), (start, end) = spans[index], windows[index]
        if sense_counts[index] > 1:
            inside = decided[bisect.bisect_left(decided, ((start, 0), 0)) : bisect.bisect_left(decided, ((end, 0), 0))]
            gaps = [(max(first - span[1], span[0] - stop), span, other) for span, other in inside if span[1] <= end]
            neighbours = tuple(other for gap, _, other in sorted(gaps) if gap >= 0)[:limit]
            steps[index] = Step(1 + max((steps[other].round for other in neighbours), default=0), neighbours)
        if sense_counts[index] and steps[index].round != max_rounds:
            bisect.insort(decided, (spans[index], index))
    return steps
