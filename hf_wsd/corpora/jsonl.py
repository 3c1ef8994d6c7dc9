"""Reading JSON Lines: one record on each line."""

import json
from collections.abc import Iterator
from typing import Any

from ..errors import WSDError
from ..files import StrPath
from .records import Record, parse_record


def jsonl_records(lines: list[str], path: StrPath) -> Iterator[tuple[dict[str, Any], Record]]:
    """Yield each line as it was written and as a checked record."""
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        where = f"{path}, line {number}"
        try:
            raw = json.loads(line)
        except json.JSONDecodeError as error:
            raise WSDError(
                f"{where}: bad JSON at column {error.colno} ({error.msg}). Each line holds one whole record."
            ) from None
        if not isinstance(raw, dict):
            raise WSDError(f'{where}: expected one record, as in {{"text": "..."}}.')
        yield raw, parse_record(raw, where)
