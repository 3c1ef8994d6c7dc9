"""The formats in which `hf-wsd tag` writes its results."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TextIO

from rich.table import Column

from ..corpora import Record
from ..errors import WSDError
from ..inference.page import Tagged, html_chunks
from ..inference.results import RESULT_TYPES, Result
from .terminal import percent, plain, print_table

#: Each input as it was written and as checked.
Inputs = Sequence[tuple[dict[str, Any], Record]]

_CSV_PREFIX = "wsd_"
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?[0-9]+([.,][0-9]+)*")


def _own_columns(raw: dict[str, Any]) -> dict[str, Any]:
    """Return what a person should see beside the text. A text file's line number alone is not worth it."""
    own = {name: value for name, value in raw.items() if name != "text" and isinstance(value, str | int | float)}
    return {} if list(own) == ["line"] else own


def _write_table(stream: TextIO, inputs: Inputs, results: Iterable[list[Result]]) -> None:
    for (raw, record), own in zip(inputs, results, strict=True):
        rows = []
        for result in own:
            head = [result["word"], result["pos"] or "-"]
            for sense in result.get("candidates") or [result]:
                rows.append([*head, sense["sense"] or "-", percent(sense["score"]), sense["definition"] or "-"])
                head = ["", ""]
        if caption := ", ".join(f"{name}: {value}" for name, value in _own_columns(raw).items()):
            stream.write(f"{plain(caption)}\n")
        stream.write(f"{plain(record.text)}\n\n")
        if rows:
            columns = [Column(name, overflow="fold") for name in ("word", "pos", "sense", "%", "definition")]
            columns[2].no_wrap, columns[3].justify = True, "right"
            print_table(stream, columns, rows)
            stream.write("\n")


def _write_jsonl(stream: TextIO, inputs: Inputs, results: Iterable[list[Result]]) -> None:
    for (raw, record), own in zip(inputs, results, strict=True):
        given: list[dict[str, Any]] = raw.get("targets") or [{}] * len(own)
        targets = [target | result for target, result in zip(given, own, strict=True)]
        stream.write(json.dumps(raw | {"text": record.text, "targets": targets}) + "\n")


def _write_keys(stream: TextIO, inputs: Inputs, results: Iterable[list[Result]]) -> None:
    _check_ids([record for _, record in inputs])
    for result in (result for own in results for result in own if result["sense"]):
        if len(result["sense"].split()) > 1:
            raise WSDError(f"--format key would read the sense {result['sense']!r} as several. Use --format jsonl.")
        stream.write(f"{result['id']} {result['sense']}\n")


def _check_ids(records: list[Record]) -> None:
    seen = set()
    for record in records:
        if record.targets is None:
            raise WSDError(f"{record.where}: --format key needs targets with ids. For raw text use --format jsonl.")
        for index, target in enumerate(record.targets):
            if target.id is None or len(str(target.id).split()) != 1 or str(target.id) in seen:
                raise WSDError(f'{record.locate(index)}: --format key needs an "id" that is unique and has no spaces.')
            seen.add(str(target.id))


def _write_html(stream: TextIO, inputs: Inputs, results: Iterable[list[Result]]) -> None:
    pairs = zip(inputs, results, strict=True)
    stream.writelines(html_chunks(Tagged(record.text, own, _own_columns(raw)) for (raw, record), own in pairs))


def _cell(value: Any) -> str:
    """A spreadsheet would run a cell that starts like a formula, so such a cell gets an apostrophe."""
    text = "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    text = text.encode(errors="replace").decode()
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _write_csv(stream: TextIO, inputs: Inputs, results: Iterable[list[Result]], delimiter: str = ",") -> None:
    """Write a row for each result, and one for each input that has none."""
    columns = list(dict.fromkeys(name for raw, _ in inputs for name in raw if name != "targets"))
    fields = ["id", *RESULT_TYPES, "candidates"]
    if taken := [name for name in fields if _CSV_PREFIX + name in columns]:
        raise WSDError(f"The input has a column {_CSV_PREFIX + taken[0]!r}, which the results need. Rename it.")
    # All quoted, or a spreadsheet that splits at semicolons could find a formula in the middle of a text.
    writer = csv.writer(stream, delimiter=delimiter, quoting=csv.QUOTE_ALL, lineterminator="\n")
    writer.writerow(map(_cell, [*columns, *(_CSV_PREFIX + name for name in fields)]))
    for (raw, _), own in zip(inputs, results, strict=True):
        writer.writerows(map(_cell, [*map(raw.get, columns), *map(result.get, fields)]) for result in own or [{}])


WRITERS: dict[str, Callable[[TextIO, Inputs, Iterable[list[Result]]], None]] = {
    "table": _write_table,
    "jsonl": _write_jsonl,
    "key": _write_keys,
    "html": _write_html,
    "csv": _write_csv,
    "tsv": lambda stream, inputs, results: _write_csv(stream, inputs, results, "\t"),
}
