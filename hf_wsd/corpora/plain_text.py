"""Reading a text file as records."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Any

_CLOSERS = r"""[\s"'”’)\]]*$"""
_SENTENCE_END = re.compile(rf"(?<!\b(?:Mr|Ms|Dr|vs))(?<!\b(?:Mrs|e\.g|i\.e))[.!?…。]{_CLOSERS}")
_CLAUSE_END = re.compile(rf"[.!?…。:;]{_CLOSERS}")
_UNFINISHED = re.compile(
    r"([^\W\d][-\xad]|,|(?<!\S)(an?|the|of|and|n?or|but|than|my|y?our|its|their|Mr?s?\.|Dr\.))\s*$"
)
_LIST_ITEM = re.compile(r"\s*([-*•–]|\d{1,3}[.)]|#+)\s")
#: No sentence is wrapped over more lines than this, so a long list need not be held whole.
_MAX_WRAPPED_LINES = 200
#: The widths that prose is wrapped at, and those usual enough to be trusted on the evidence of one line.
_WIDTHS, _USUAL_WIDTHS = range(40, 133), range(55, 101)
#: People and proportional fonts break a line somewhat before it is full.
_FULL = 0.8


def text_records(lines: Iterable[str], join_lines: bool) -> Iterator[dict[str, Any]]:
    """Yield a record for each line that is not blank, with its `line` number.

    With `join_lines`, a hard-wrapped sentence stays whole.
    """
    waiting: list[str] = []
    for number, line in enumerate(itertools.chain(lines, [""]), 1):
        is_blank = not line.strip()
        waiting += [] if is_blank else [line]
        if is_blank or not join_lines or len(waiting) == _MAX_WRAPPED_LINES or _SENTENCE_END.search(line[-100:]):
            first = number - is_blank - len(waiting) + 1
            for start, end in itertools.pairwise([*_starts(waiting), len(waiting)]):
                yield {"line": first + start, "text": "\n".join(waiting[start:end])}
            waiting = []


def _starts(lines: list[str]) -> Iterator[int]:
    """Yield the lines that start a record, among lines of which only the last may end a sentence.

    A line goes on if it is plainly unfinished, or if it is full and the lines read as prose. It is full if the
    next line's first word would not have fitted on it.
    """
    if not lines:
        return
    width = max(len(line.rstrip()) for line in lines)
    full = [len(f"{line.rstrip()} {after.split()[0]}") > _FULL * width for line, after in itertools.pairwise(lines)]
    lower = [_first_letter(line).islower() for line in lines]
    is_sentence = bool(_CLAUSE_END.search(lines[-1][-100:])) or (len(lines) > 2 and not lower[0] and all(lower[1:]))
    is_wrapped = (
        width in _WIDTHS
        and sum(full) >= 0.75 * len(full)
        and (any(lower[1:]) or (len(lines) == 2 and width in _USUAL_WIDTHS))
    )
    start = 0
    yield start
    for index in range(1, len(lines)):
        is_prose = is_sentence and (is_wrapped or (lower[index] and not lower[start]))
        goes_on = _UNFINISHED.search(lines[index - 1].rstrip()[-100:]) or (full[index - 1] and is_prose)
        if not goes_on or _LIST_ITEM.match(lines[index]):
            yield (start := index)


def _first_letter(line: str) -> str:
    return next(filter(str.isalnum, line), "")
