"""Reading a table as training data: labelled examples, a filled sheet, or `hf-wsd tag`'s own output."""

import logging
from collections.abc import Iterator
from typing import Any

from ..errors import WSDError
from ..files import StrPath, unix_line_ends
from ..tables import FORMULA, Row, read_table
from . import sheets
from .records import Record, parse_record
from .table_records import COLUMNS, row_target

logger = logging.getLogger(__name__)

_TAGGED = ("wsd_word", "wsd_start", "wsd_end", "wsd_lemma", "wsd_pos", "wsd_sense")
#: A row's line, its cells, and its senses: none if no sense fits, and None if it is unlabelled.
_Labelled = tuple[int, dict[str, str], list[str] | None]


def labelled_records(path: StrPath) -> Iterator[tuple[dict[str, Any], Record]]:
    """Yield each row as it was written and as a checked record. Tagged rows of one text make one record."""
    rows = read_table(path, ("text",), (*COLUMNS, *sheets.COLUMNS, *_TAGGED, "wsd_record"))
    first = rows[0][1] if rows else {}
    if sheets.is_sheet(first):
        groups = [[row] for row in _sheet_rows(read_table(path, sheets.COLUMNS), path)]
    elif "wsd_sense" in first and "sense" not in first:
        groups = _tagged_rows(read_table(path, ("text", *_TAGGED), (*COLUMNS, "wsd_record")))
    else:
        rows = rows if "sense" in first else read_table(path, ("text", "sense"))
        groups = [[(line, row, _senses(row["sense"]))] for line, row in rows]
    if unlabelled := [line for group in groups for line, _, senses in group if senses is None]:
        logger.warning(f"{path}: {len(unlabelled):,} rows have no sense, the first on line {unlabelled[0]}.")
    for group in groups:
        targets = []
        for line, row, senses in group:
            if target := row_target(row, f"{path}, line {line}", is_needed=senses is not None):
                targets.append(target | {"gold": senses, "no_sense": senses == []})
        line, row, _ = group[0]
        text = unix_line_ends(row["text"])
        yield row, parse_record({"text": text, "targets": targets or None}, f"{path}, line {line}")


def _senses(cell: str) -> list[str] | None:
    return None if not cell.strip() else [] if cell.strip().lower() == sheets.NO_SENSE else [cell.strip()]


def _sheet_rows(rows: list[Row], path: StrPath) -> Iterator[_Labelled]:
    for line, row in rows:
        try:
            text, senses = sheets.sheet_answer(row)
        except WSDError as error:
            raise WSDError(f"{path}, line {line}: {error}") from None
        yield line, row | {"text": text, "word": _unescaped(row["word"]), "lemma": _unescaped(row["lemma"])}, senses


def _tagged_rows(rows: list[Row]) -> list[list[_Labelled]]:
    """A long text is on its record's first row alone, wherever sorting has put that row."""
    texts = {row.get("wsd_record"): row["text"] for _, row in rows if row["text"]}
    groups: dict[object, list[_Labelled]] = {}
    for line, row in rows:
        cells = {name.removeprefix("wsd_"): _unescaped(row[name]) for name in _TAGGED}
        text = row["text"] or texts.get(row.get("wsd_record") or "", "")
        cells |= sheets.corrected_reading(cells["sense"])
        cells |= {"text": _unescaped(text), "document": row.get("document", "")}
        groups.setdefault((row.get("wsd_record"), text), []).append((line, cells, _senses(cells["sense"])))
    return list(groups.values())


def _unescaped(cell: str) -> str:
    """Take off the apostrophe that kept a cell from being run as a formula."""
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell, 1) else cell
