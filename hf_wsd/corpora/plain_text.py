"""Reading a text file as records."""

import re
from collections.abc import Iterator
from typing import Any

_SENTENCE_END = re.compile(r"""[.!?…。][\s"'”’)\]]*$""")


def text_records(lines: list[str], join_lines: bool) -> Iterator[dict[str, Any]]:
    """Yield a record for each line that is not blank, with its `line` number.

    With `join_lines`, a hard-wrapped sentence stays whole: lines that end no sentence join the next line
    of their paragraph that does. If none does, as in a list of titles, each stays a record of its own.
    """
    waiting: list[tuple[int, str]] = []
    for number, line in enumerate([*lines, ""], 1):
        if not line.strip():
            yield from ({"line": own, "text": text} for own, text in waiting)
            waiting = []
            continue
        waiting.append((number, line))
        if not join_lines or _SENTENCE_END.search(line):
            yield {"line": waiting[0][0], "text": "\n".join(text for _, text in waiting)}
            waiting = []
