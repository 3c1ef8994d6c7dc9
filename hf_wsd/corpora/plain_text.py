"""Reading a text file as records."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Any

_SENTENCE_END = re.compile(r"""[.!?…。][\s"'”’)\]]*$""")
#: No sentence is wrapped over more lines than this, so a long list need not be held whole.
_MAX_WRAPPED_LINES = 200


def text_records(lines: Iterable[str], join_lines: bool) -> Iterator[dict[str, Any]]:
    """Yield a record for each line that is not blank, with its `line` number.

    With `join_lines`, a hard-wrapped sentence stays whole: lines that end no sentence join the next line
    of their paragraph that does. If none does, as in a list of titles, each stays a record of its own.
    """
    waiting: list[tuple[int, str]] = []
    for number, line in enumerate(itertools.chain(lines, [""]), 1):
        if not line.strip() or len(waiting) == _MAX_WRAPPED_LINES:
            yield from ({"line": own, "text": text} for own, text in waiting)
            waiting = []
        if not line.strip():
            continue
        waiting.append((number, line))
        if not join_lines or _SENTENCE_END.search(line):
            yield {"line": waiting[0][0], "text": "\n".join(text for _, text in waiting)}
            waiting = []
