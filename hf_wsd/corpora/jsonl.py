"""Reading JSON Lines: one record on each line."""

from collections.abc import Iterable, Iterator
from typing import Any

from ..files import StrPath, json_objects
from .records import Record, parse_record


def jsonl_records(lines: Iterable[str], path: StrPath) -> Iterator[tuple[dict[str, Any], Record]]:
    """Yield each line as it was written and as a checked record."""
    for number, raw in json_objects(lines, path):
        yield raw, parse_record(raw, f"{path}, line {number}")
