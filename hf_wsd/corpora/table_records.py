"""Reading CSV and TSV: a text on each row, with at most one target."""

import logging
import re
from collections.abc import Iterator
from typing import Any

from ..errors import WSDError
from ..files import StrPath, unix_line_ends
from ..tables import read_table
from .records import Record, parse_record

logger = logging.getLogger(__name__)

_COLUMNS = ("id", "document", "word", "start", "end", "lemma", "pos", "sense")
_COUNTING = "They count from 0, and `end` is the first character after the word."


def table_records(path: StrPath, labelled: bool) -> Iterator[tuple[dict[str, Any], Record]]:
    """Yield each row as it was written and as a checked record. A row with no word is all to be tagged.

    Args:
        labelled: Read `sense` as the gold sense. Otherwise it is just another of the user's columns.
    """
    unlabelled = []
    for line, row in read_table(path, ("text", "sense") if labelled else ("text",), _COLUMNS):
        where = f"{path}, line {line}"
        record = parse_record(unix_line_ends(row["text"]), where)
        cells = {name: row.get(name, "").strip() or None for name in _COLUMNS}
        gold = cells["sense"] if labelled else None
        if labelled and not gold:
            unlabelled.append(line)
        if gold or cells["word"] or cells["start"] or cells["end"]:
            try:
                start, end = _span(row["text"], cells)
            except WSDError as error:
                raise WSDError(f"{where}: {error}") from None
            target = {"start": start, "end": end, "gold": gold} | {name: cells[name] for name in ("id", "lemma", "pos")}
            record = parse_record({"text": record.text, "targets": [target]}, where)
        yield row | {"text": record.text}, record
    if unlabelled:
        logger.warning(f"{path}: {len(unlabelled):,} rows have no sense, the first on line {unlabelled[0]}.")


def _span(saved: str, cells: dict[str, str | None]) -> tuple[int, int]:
    """Return the target's place in the text, once that has Unix line ends."""
    text, word = unix_line_ends(saved), cells["word"]
    if cells["start"] is None and cells["end"] is None:
        return _only_occurrence(text, word)
    start, end = (_offset(name, cells[name]) for name in ("start", "end"))
    if word is None:
        if "\r\n" in saved[: end + 1]:
            raise WSDError("the offsets may count a Windows line end as one character or two. Add a `word` column.")
        covered = text[start:end]
        cuts_a_word = any(re.fullmatch("[A-Za-z]{2}", text[at - 1 : at + 1]) for at in (start, end) if at)
        if end <= len(text) and (cuts_a_word or covered != covered.strip()):
            raise WSDError(f"offsets {start}..{end} cover {covered[:80]!r}, which is no whole word. {_COUNTING}")
        return start, end
    for counted in (text, saved):
        if counted[start:end].lower().split() == word.lower().split():
            return len(unix_line_ends(counted[:start])), len(unix_line_ends(counted[:end]))
    raise WSDError(f"offsets {start}..{end} cover {text[start:end][:80]!r}, not the word {word!r}. {_COUNTING}")


def _offset(name: str, cell: str | None) -> int:
    # A column of numbers with an empty cell is saved as 15.0, or as 15,0 in much of Europe.
    if match := re.fullmatch(r"([0-9]{1,12})(?:[.,]00?)?", cell or ""):
        return int(match[1])
    raise WSDError(f"`{name}` must be a whole number, the target's offset in the text, not {cell or ''!r}.")


def _only_occurrence(text: str, word: str | None) -> tuple[int, int]:
    if word is None:
        raise WSDError("a row with a sense needs a `word`, or `start` and `end`.")
    pattern = r"\s+".join(re.sub("['’]", "['’]", re.escape(part)) for part in word.split())
    spans = [match.span() for match in re.finditer(rf"(?<!\w){pattern}(?!\w)", text, re.IGNORECASE)]
    if not spans:
        raise WSDError(f"the word {word!r} is not in the text. Write it as it stands there, or give `start` and `end`.")
    if len(spans) > 1:
        raise WSDError(
            f"the word {word!r} occurs {len(spans)} times in the text. Say which with `start` and `end`, "
            f"such as {spans[0][0]} and {spans[0][1]}."
        )
    return spans[0]
