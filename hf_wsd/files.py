"""Reading users' text files, and writing files so that a failure leaves the old ones whole."""

import os
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import WSDError

StrPath = str | os.PathLike[str]

#: Stamped on saved models, processors, inventories and target finders.
FORMAT_VERSION = 1


def check_format_version(version: int, what: str) -> None:
    if version > FORMAT_VERSION:
        raise WSDError(
            f"{what} has format version {version}, and this hf_wsd reads up to {FORMAT_VERSION}. "
            "Upgrade hf_wsd to open it."
        )


def read_bytes(path: StrPath) -> bytes:
    """Return a file's content. The path `-` is standard input."""
    try:
        return sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    except OSError as error:
        raise WSDError(f"{path}: {error.strerror}.") from error


def read_lines(path: StrPath) -> list[str]:
    """Return the lines of a UTF-8 file without their line ends. Line n is item n - 1."""
    try:
        text = read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise WSDError(f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from error
    # str.splitlines would also split at U+2028 and form feeds, which may stand inside a JSON string.
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` if the block succeeds."""
    final = Path(path).resolve()
    temporary = final.with_name(f".{final.name}.{uuid.uuid4().hex}.partial")
    try:
        yield temporary
        temporary.replace(final)
    finally:
        temporary.unlink(missing_ok=True)
