"""Writing results and reports for people and for programs."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from ..corpora import Record
from ..inference.pipeline import Result


def _plain(value: object) -> Text:
    """Keep users' text from acting as markup or as a terminal's control codes."""
    return Text("".join(c if c.isprintable() else "\ufffd" for c in " ".join(str(value).split())))


def _percent(value: float | None) -> str:
    return "-" if value is None else f"{100 * value:.1f}"


def _print_table(stream: TextIO, columns: Sequence[Column], rows: Iterable[Sequence[object]]) -> None:
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for row in rows:
        table.add_row(*map(_plain, row))
    # In a file or a pipe a row stays on one line, so that grep finds it whole.
    console = Console(file=stream, width=None if stream.isatty() else 1000)
    with console.capture() as capture:
        console.print(table)
    stream.writelines(line.rstrip() + "\n" for line in capture.get().splitlines())


def _write_table(stream: TextIO, raw: dict[str, Any], record: Record, results: list[Result]) -> None:
    rows = []
    for result in results:
        head = [result["word"], result["pos"] or "-"]
        for sense in result.get("candidates") or [result]:
            rows.append([*head, sense["sense"] or "-", _percent(sense["score"]), sense["definition"] or "-"])
            head = ["", ""]
    stream.write(f"{_plain(record.text)}\n\n")
    if rows:
        columns = [Column(name, overflow="fold") for name in ("word", "pos", "sense", "%", "definition")]
        columns[2].no_wrap, columns[3].justify = True, "right"
        _print_table(stream, columns, rows)
        stream.write("\n")


def _write_jsonl(stream: TextIO, raw: dict[str, Any], record: Record, results: list[Result]) -> None:
    given = raw.get("targets") or [{}] * len(results)
    targets = [own | result for own, result in zip(given, results, strict=True)]
    stream.write(json.dumps(raw | {"text": record.text, "targets": targets}) + "\n")


def _write_keys(stream: TextIO, raw: dict[str, Any], record: Record, results: list[Result]) -> None:
    stream.writelines(f"{result['id']} {result['sense']}\n" for result in results if result["sense"])


WRITERS = {"table": _write_table, "jsonl": _write_jsonl, "key": _write_keys}


def print_report(report: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(report, indent=2))
        return
    parts = [*report["sets"].items(), *report["pos"].items()]
    parts += [*((name.upper(), scores) for name, scores in report["slices"].items()), ("ALL", report)]
    fields = {"precision": "precision", "recall": "recall", "F1": "f1", "macro F1": "macro_f1"}
    fields["first sense F1"] = "first_sense_f1"
    _print_table(
        sys.stdout,
        [Column(""), *(Column(title, justify="right") for title in ("targets", *fields))],
        ([name, scores["targets"], *(_percent(scores[field]) for field in fields.values())] for name, scores in parts),
    )
