"""Choosing the targets whose labels would teach a model most."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from ..corpora import Record
from ..corpora.sheets import sheet_row
from ..targets import ResolvedTarget
from .prediction import Prediction

#: An answer with a higher score is right so often that its label would teach little.
_SURE = 0.9
#: Two uses with this many characters in common on both sides count as one.
_SAME_CONTEXT = 40


class _Doubt(NamedTuple):
    worth: float
    record: int
    text: str
    resolved: ResolvedTarget


def doubt_rows(
    tagged: Iterable[tuple[Record, list[Prediction]]], count: int, unfit_count: int = 0
) -> list[dict[str, Any]]:
    """Return the rows of a labelling sheet, grouped by lemma.

    Args:
        count: How many of the targets that the model is least sure of.
        unfit_count: How many more of those that may have no fitting sense, which its scores do not show.
    """
    unsure: dict[object, list[_Doubt]] = defaultdict(list)
    unfit: dict[object, list[_Doubt]] = defaultdict(list)
    seen: set[int] = set()
    for number, (record, predictions) in enumerate(tagged, 1):
        for prediction in predictions:
            resolved, target, text = prediction.resolved, prediction.resolved.target, record.text
            context = hash((resolved.lemma, text[max(0, target.start - _SAME_CONTEXT) : target.end + _SAME_CONTEXT]))
            if not resolved.senses or target.gold or target.no_sense or target.candidates or context in seen:
                continue
            seen.add(context)
            if (score := max(prediction.probabilities)) < _SURE:
                unsure[resolved.lemma, resolved.pos].append(_Doubt(1 - score, number, text, resolved))
            elif unfit_count and (worth := _suspicion(text, resolved)):
                unfit[resolved.lemma, resolved.pos].append(_Doubt(worth, number, text, resolved))
    chosen = _spread(unsure.values(), count) + _spread(unfit.values(), unfit_count)
    chosen.sort(key=lambda doubt: (doubt.resolved.lemma, doubt.resolved.pos or "", doubt.record))
    return list(map(_row, chosen))


def _row(doubt: _Doubt) -> dict[str, Any]:
    """Its id says where the target is: `r3c17` starts at character 17 of the input's third record."""
    resolved, start, end = doubt.resolved, doubt.resolved.target.start, doubt.resolved.target.end
    return sheet_row(
        f"r{doubt.record}c{start}", doubt.text, start, end, resolved.lemma or "", resolved.pos or "", resolved.senses
    )


def _suspicion(text: str, resolved: ResolvedTarget) -> float:
    """A capital may mark a name, an expression may be meant literally, and a lone sense may be the wrong one."""
    before = text[max(0, resolved.target.start - 3) : resolved.target.start].strip()
    is_capitalised = text[resolved.target.start].isupper() and before[-1:] not in ("", *".!?:")
    return is_capitalised + ("_" in (resolved.lemma or "")) + 0.75 * (len(resolved.senses) == 1)


def _spread(by_lemma: Iterable[list[_Doubt]], count: int) -> list[_Doubt]:
    """A lemma's k-th target counts for 1/√k of its worth, so that common words do not fill the sheet."""
    ranked = (
        doubt._replace(worth=doubt.worth / math.sqrt(rank))
        for doubts in by_lemma
        for rank, doubt in enumerate(sorted(doubts, key=lambda doubt: -doubt.worth), 1)
    )
    return heapq.nlargest(count, ranked, key=lambda doubt: doubt.worth)
