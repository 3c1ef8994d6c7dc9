"""Reading users' text files, and writing files so that a failure leaves the old ones whole."""

import glob
import gzip
import hashlib
import json
import os
import stat
import sys
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from huggingface_hub import constants

from .errors import WSDError

StrPath = str | os.PathLike[str]

#: Stamped on saved models, processors, inventories and target finders.
FORMAT_VERSION = 2
JSONL_SUFFIXES = (".jsonl", ".ndjson", ".json")


def check_format_version(version: int, what: str) -> None:
    if version > FORMAT_VERSION:
        raise WSDError(
            f"{what} has format version {version}, and this hf_wsd reads up to {FORMAT_VERSION}. "
            "Upgrade hf_wsd to open it."
        )


def cache_folder() -> Path:
    return Path(os.environ.get("HF_WSD_CACHE") or Path(constants.HF_HOME, "hf_wsd")).expanduser().resolve()


def sha256(path: StrPath) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def content_suffix(path: StrPath) -> str:
    """Return the suffix that says what a file holds, in lower case: `.jsonl` for `a.JSONL.gz`."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


@contextmanager
def _opened(path: StrPath) -> Iterator[Any]:
    try:
        opener: Any = gzip.open if str(path).lower().endswith(".gz") else open
        with nullcontext(sys.stdin.buffer) if path == "-" else opener(path, "rb") as file:
            yield file
    except (OSError, EOFError, zlib.error) as error:
        raise WSDError(f"{path}: {getattr(error, 'strerror', None) or error}.") from error


def read_bytes(path: StrPath) -> bytes:
    """Return a file's content. The path `-` is standard input."""
    with _opened(path) as file:
        return file.read()


def read_text(path: StrPath) -> str:
    try:
        return read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise _not_utf_8(path, error.object.count(b"\n", 0, error.start) + 1) from error


def _not_utf_8(path: StrPath, line: int) -> WSDError:
    return WSDError(f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8.")


def unix_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_lines(path: StrPath) -> Iterator[str]:
    """Yield the lines of a UTF-8 file without their line ends, as they are read. The path `-` is standard input."""
    try:
        with _opened(path) as file:
            for number, line in enumerate((line for piece in file for line in piece.splitlines()), 1):
                yield line.decode("utf-8-sig" if number == 1 else "utf-8")
    except UnicodeDecodeError as error:
        raise _not_utf_8(path, number) from error


def json_objects(lines: Iterable[str], path: StrPath) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield the object on each line that is not blank, with the line's number."""
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            raw = json.loads(line)
        except (ValueError, RecursionError) as error:
            cause = (
                f" at column {error.colno} ({error.msg})" if isinstance(error, json.JSONDecodeError) else f" ({error})"
            )
            raise WSDError(f"{path}, line {number}: bad JSON{cause}. Each line holds one whole record.") from None
        if not isinstance(raw, dict):
            raise WSDError(f"{path}, line {number}: expected one record, in braces.")
        yield number, raw


def keep_access(old: Path, new: Path) -> None:
    """Let nobody read `new` who cannot read `old`, whose place it is to take."""
    if not old.is_file():
        return
    status = old.stat()
    mode = stat.S_IMODE(status.st_mode)
    if (new.stat().st_uid, new.stat().st_gid) != (status.st_uid, status.st_gid):
        try:
            os.chown(new, -1, status.st_gid)
        except OSError:
            mode &= ~stat.S_IRWXG
        with suppress(OSError):  # Only root can give a file away.
            os.chown(new, status.st_uid, -1)
    new.chmod(mode)


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yield a temporary path that takes the place and the permissions of `path` if the block succeeds."""
    final = Path(path).resolve()
    temporary = final.with_name(f".{final.name}.{uuid.uuid4().hex}.partial")
    try:
        temporary.touch(0o600 if final.exists() else 0o666)
        yield temporary
        keep_access(final, temporary)
        temporary.replace(final)
    finally:
        temporary.unlink(missing_ok=True)


def remove_abandoned(path: StrPath) -> None:
    """Delete what killed processes left in `replacing(path)`. Hold an `exclusive` lock while you do."""
    final = Path(path).resolve()
    for left in final.parent.glob(f".{glob.escape(final.name)}.{'?' * 32}.partial"):
        left.unlink()


@contextmanager
def exclusive(lock_file: Path, refusal: str) -> Iterator[None]:
    """Be the one process that holds `lock_file`, or raise `refusal` at once. A process that is killed lets go."""
    lock = FileLock(lock_file)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise WSDError(refusal) from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows cannot delete an open file, and there releasing does it.
            lock_file.unlink()
        lock.release()
