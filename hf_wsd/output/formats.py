"""The formats in which `hf-wsd tag` writes its results."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TextIO

from rich.table import Column

from ..errors import WSDError
from ..tables import FORMULA
from .jobs import Input, Row, further_fields, given_targets
from .page import Tagged, html_chunks
from .parquet import write_parquet
from .schema import RESULT_TYPES
from .terminal import percent, plain, print_table

_CSV_FIELDS = {f"wsd_{name}": name for name in ("id", *RESULT_TYPES, "candidates", "given", "record")}
_LONGEST_REPEATED_CELL = 300
_NUMBER = re.compile(r"[+-]?[0-9]+([.,][0-9]+)*")


def _caption_columns(raw: dict[str, Any]) -> dict[str, Any]:
    """Return what a person should see beside the text. A text file's line number alone is not worth it."""
    columns = {name: value for name, value in raw.items() if name != "text" and isinstance(value, str | int | float)}
    return {} if list(columns) == ["line"] else columns


def _write_table(stream: TextIO, tagged: Iterable[Row]) -> None:
    for raw, results in tagged:
        rows = []
        for result in results:
            head = [result["word"], result["pos"] or "-"]
            for sense in result.get("candidates") or [result]:
                rows.append([*head, sense["sense"] or "-", percent(sense["score"]), sense["definition"] or "-"])
                head = ["", ""]
        if caption := ", ".join(f"{name}: {value}" for name, value in _caption_columns(raw).items()):
            stream.write(f"{plain(caption)}\n")
        stream.write(f"{plain(raw['text'])}\n\n")
        if rows:
            columns = [Column(name, overflow="fold") for name in ("word", "pos", "sense", "%", "definition")]
            columns[2].no_wrap, columns[3].justify = True, "right"
            print_table(stream, columns, rows)
            stream.write("\n")


def _with_result(target: dict[str, Any], result: dict[str, Any]) -> dict[str, Any]:
    """Return a caller's target with its result. What that would overwrite moves under `given`."""
    displaced = {
        name: value for name, value in target.items() if value is not None and result.get(name, value) != value
    }
    if not displaced:
        return target | result
    return target | result | {"given": displaced | ({"given": target["given"]} if "given" in target else {})}


def _write_jsonl(stream: TextIO, rows: Iterable[Row]) -> None:
    for raw, results in rows:
        targets = list(map(_with_result, given_targets(raw, results), results))
        stream.write(json.dumps(raw | {"targets": targets}) + "\n")


def _write_keys(stream: TextIO, rows: Iterable[Row]) -> None:
    for result in (result for _, results in rows for result in results if result["sense"]):
        if len(result["sense"].split()) > 1:
            raise WSDError(f"--format key would read the sense {result['sense']!r} as several. Use --format jsonl.")
        stream.write(f"{result['id']} {result['sense']}\n")


def _write_html(stream: TextIO, rows: Iterable[Row]) -> None:
    stream.writelines(html_chunks(Tagged(raw["text"], results, _caption_columns(raw)) for raw, results in rows))


def _cell(value: Any) -> str:
    """A spreadsheet would run a cell that starts like a formula, so such a cell gets an apostrophe."""
    text = "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    text = text.encode(errors="replace").decode()
    return f"'{text}" if FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _writer(stream: TextIO, delimiter: str) -> Any:
    # All quoted, or a spreadsheet that splits at semicolons could find a formula in the middle of a text.
    return csv.writer(stream, delimiter=delimiter, quoting=csv.QUOTE_ALL, lineterminator="\n")


def write_sheet(stream: TextIO, columns: Iterable[str], rows: Iterable[dict[str, Any]], delimiter: str) -> None:
    header = list(columns)
    _writer(stream, delimiter).writerows([header, *([_cell(row[name]) for name in header] for row in rows)])


def _write_csv(stream: TextIO, rows: Iterable[Row], delimiter: str = ",") -> None:
    """Write a row for each result, and one for each input that has none.

    A long cell is written on its record's first row alone, or the file would grow with the square of a text's length.
    """
    if isinstance(rows, Iterator):  # A job's rows can be read again from disk. A stream's have to be held.
        rows = list(rows)
    columns = list(dict.fromkeys(name for raw, _ in rows for name in raw if name != "targets"))
    writer = _writer(stream, delimiter)
    writer.writerow(map(_cell, [*columns, *_CSV_FIELDS]))
    for number, (raw, results) in enumerate(rows, 1):
        cells = [_cell(raw.get(name)) for name in columns]
        for target, result in list(zip(given_targets(raw, results), results, strict=True)) or [({}, {})]:
            fields = result | {"given": further_fields(target, ("id",)), "record": number}
            writer.writerow([*cells, *(_cell(fields.get(name)) for name in _CSV_FIELDS.values())])
            cells = [cell if len(cell) <= _LONGEST_REPEATED_CELL else "" for cell in cells]


WRITERS: dict[str, Callable[[TextIO, Iterable[Row]], None]] = {
    "table": _write_table,
    "jsonl": _write_jsonl,
    "key": _write_keys,
    "html": _write_html,
    "csv": _write_csv,
    "tsv": lambda stream, rows: _write_csv(stream, rows, "\t"),
    "parquet": lambda stream, rows: write_parquet(stream.buffer, rows),
}


def checked_for(name: str, inputs: Iterable[Input]) -> Iterator[Input]:
    """Refuse what the format `name` cannot hold as it is read, and so before it is tagged."""
    ids = set()
    for raw, record in inputs:
        if name in ("csv", "tsv") and (taken := _CSV_FIELDS.keys() & raw):
            raise WSDError(f"The input has a column {min(taken)!r}, which the results need. Rename it.")
        if name == "key" and record.targets is None:
            raise WSDError(f"{record.where}: --format key needs targets with ids. For raw text use --format jsonl.")
        for index, target in enumerate(record.targets or () if name == "key" else ()):
            if target.id is None or len(str(target.id).split()) != 1 or str(target.id) in ids:
                raise WSDError(f'{record.locate(index)}: --format key needs an "id" that is unique and has no spaces.')
            ids.add(str(target.id))
        yield raw, record
