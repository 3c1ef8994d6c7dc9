"""Reading CSV and TSV: a text on each row, with at most one target."""

import itertools
import re
from collections.abc import Iterator
from typing import Any

from ..errors import WSDError
from ..files import StrPath, unix_line_ends
from ..tables import Row, read_table
from .records import Record, parse_record

COLUMNS = ("id", "document", "word", "start", "end", "lemma", "pos", "sense")
_COUNTING = (
    "They count from 0, and `end` is the first character after the word. "
    "If the columns `start` and `end` hold something else, such as times, rename them."
)
# A column of numbers with an empty cell is saved as 15.0, or as 15,0 in much of Europe.
_WHOLE_NUMBER = re.compile(r"([0-9]{1,12})(?:[.,]00?)?")
_NO_TARGETS = ("the", "a", "an", "i", "you", "he", "she", "it", "we", "they", "this", "that", "and", "but", "of", "to")


def table_records(path: StrPath) -> Iterator[tuple[dict[str, Any], Record]]:
    """Yield each row to tag, as it was written and as a checked record. A row with no word is all to be tagged."""
    rows = read_table(path, ("text",), COLUMNS)
    if rows:
        _refuse_ambiguous_columns(rows, path)
    for line, row in rows:
        text, target = unix_line_ends(row["text"]), row_target(row, where := f"{path}, line {line}")
        yield row | {"text": text}, parse_record({"text": text, "targets": target and [target]}, where)


def row_target(row: dict[str, str], where: str, is_needed: bool = False) -> dict[str, Any] | None:
    """Return the target that a row names, if it names one."""
    cells = {name: row.get(name, "").strip() or None for name in COLUMNS}
    if not (is_needed or cells["word"] or cells["start"] or cells["end"]):
        return None
    try:
        start, end = _span(row["text"], cells)
    except WSDError as error:
        raise WSDError(f"{where}: {error}") from None
    return {"start": start, "end": end} | {name: cells[name] for name in ("id", "lemma", "pos")}


def _refuse_ambiguous_columns(rows: list[Row], path: StrPath) -> None:
    columns = rows[0][1].keys()
    if "targets" in columns:
        raise WSDError(f"{path}: the results are written as `targets`, and so is one of its columns. Rename it.")
    if columns & {"start", "end"} and not columns & {"word", "lemma", "pos"} and _are_times([row for _, row in rows]):
        raise WSDError(
            f"{path}: the columns `start` and `end` give a target's character offsets, but these look like times. "
            "To tag every word, rename them. If they are offsets, add a `word` column."
        )


def _are_times(rows: list[dict[str, str]]) -> bool:
    """Tell whether no cell is a whole number, each row starts where the last ended, or the first covers "the"."""
    stated = [(row["text"], row.get("start", "").strip(), row.get("end", "").strip()) for row in rows]
    stated = [row for row in stated if any(row[1:])]
    matches = [(text, _WHOLE_NUMBER.fullmatch(start), _WHOLE_NUMBER.fullmatch(end)) for text, start, end in stated]
    spans = [(text, int(start[1]), int(end[1])) for text, start, end in matches if start and end]
    if not spans:
        return bool(stated)
    if len({text for text, _, _ in spans}) > 1 and all(0 <= b[1] - a[2] <= 2 for a, b in itertools.pairwise(spans)):
        return True
    return spans[0][0][spans[0][1] : spans[0][2]].lower() in _NO_TARGETS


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
    if match := _WHOLE_NUMBER.fullmatch(cell or ""):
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
