"""Tagging a corpus in parts that are kept on disk, so that a job can be stopped, resumed and shared."""

import contextlib
import hashlib
import json
import logging
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from ..corpora import Record
from ..files import replacing
from .schema import Result

logger = logging.getLogger(__name__)

_OWN_FILE = re.compile(r"\.?\d+-[0-9a-f]{24}\.jsonl")

#: A record as it was written and as checked.
Input = tuple[dict[str, Any], Record]
#: A record as it was written, with its `text`, and its results.
Row = tuple[dict[str, Any], list[Result]]


def given_targets(raw: dict[str, Any], results: list[Result]) -> list[dict[str, Any]]:
    """Return each result's target as the caller wrote it. A target that was found has no fields."""
    return raw.get("targets") or [{}] * len(results)


def further_fields(target: dict[str, Any], written: tuple[str, ...]) -> str | None:
    """Return as JSON what a caller's target holds besides its offsets and the fields that are `written` elsewhere."""
    fields = {name: value for name, value in target.items() if name not in ("start", "end", *written)}
    return json.dumps(fields, ensure_ascii=False) if fields else None


class Job:
    """Once it has run, iterating gives all its rows in input order.

    A part's file is named by its place and by a digest of its records, the model and the options. So a file that exists
    is right for this job, whichever run or process wrote it.
    """

    def __init__(self, folder: Path, identity: str, tag: Callable[[list[Input]], list[Row]]) -> None:
        """`tag` tags one part, and `identity` stands for all that its results depend on."""
        self.folder = folder
        self.identity = identity
        self.tag = tag
        self._files: list[Path] = []

    def run(self, parts: Iterable[list[Input]], process: int = 0, processes: int = 1) -> None:
        """Tag this process's share of the parts. All the processes read them all."""
        earlier = {file.name.partition("-")[0] for file in self.folder.glob("*.jsonl")}
        if earlier and process == 0:
            logger.warning(f"Going on from the work in {self.folder}.")
        self._files = []
        for number, part in enumerate(parts):
            content = json.dumps([self.identity, [(raw, record.text, repr(record.targets)) for raw, record in part]])
            file = self.folder / f"{number}-{hashlib.sha256(content.encode()).hexdigest()[:24]}.jsonl"
            self._files.append(file)
            # A power cut can leave a file short even after it was renamed.
            if number % processes != process or (file.exists() and file.read_bytes().count(b"\n") == len(part)):
                continue
            if str(number) in earlier:
                logger.warning(f"{part[0][1].where}: the input, model or options have changed. Tagging it again.")
                earlier.clear()
            rows = self.tag(part)
            self.folder.mkdir(0o700, exist_ok=True)  # The parts hold the text, which may be private.
            with replacing(file) as temporary:
                temporary.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")

    def __iter__(self) -> Iterator[Row]:
        for file in self._files:
            yield from map(json.loads, file.read_bytes().splitlines())

    def remove(self) -> None:
        """Delete the parts, and nothing else that the folder may hold."""
        for file in self.folder.glob("*"):
            if _OWN_FILE.match(file.name):
                file.unlink()
        with contextlib.suppress(OSError):
            self.folder.rmdir()
