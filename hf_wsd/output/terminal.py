"""Tables for the terminal."""

from collections.abc import Iterable, Sequence
from typing import TextIO

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else "\ufffd" for character in " ".join(text.split()))


def plain(value: object) -> Text:
    """Keep users' text from acting as markup or as a terminal's control codes."""
    return Text(printable(str(value)))


def percent(value: float | None) -> str:
    return "-" if value is None else f"{100 * value:.1f}"


def print_table(stream: TextIO, columns: Sequence[Column], rows: Iterable[Sequence[object]]) -> None:
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for row in rows:
        table.add_row(*map(plain, row))
    # In a file or a pipe a row stays on one line, so that grep finds it whole.
    console = Console(file=stream, width=None if stream.isatty() else 1000)
    with console.capture() as capture:
        console.print(table)
    stream.writelines(line.rstrip() + "\n" for line in capture.get().splitlines())
