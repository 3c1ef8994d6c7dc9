"""Tensors on disk, by key. SQLite keeps the file whole when processes share it or are killed."""

import logging
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

import xxhash
from safetensors.torch import load, save
from torch import Tensor

logger = logging.getLogger(__name__)

_PAGE_BYTES = 4096
_WAIT_SECONDS = 30


def _checksum(key: str, content: bytes) -> bytes:
    return xxhash.xxh3_64_digest(key.encode() + content)


def _is_whole(key: str, blob: object) -> bool:
    return isinstance(blob, bytes) and blob[:8] == _checksum(key, blob[8:])


class VectorStore:
    """What it holds can be computed again, so a file that cannot be used costs one warning and nothing else.

    Args:
        max_bytes: The file grows no larger than this.
    """

    def __init__(self, path: Path, max_bytes: int | None = None) -> None:
        self.path = path
        self.max_bytes = max_bytes
        self.failure: str | None = None

    def read(self, keys: Iterable[str]) -> dict[str, Tensor]:
        """Return those of `keys` that are stored."""
        found = {}
        with self._forgiving():
            if self.path.exists():
                with self._connection() as database:
                    is_new = not database.execute("SELECT 1 FROM sqlite_master").fetchone()
                    for key in () if is_new else keys:
                        if row := database.execute("SELECT tensor FROM vectors WHERE key = ?", (key,)).fetchone():
                            found[key] = row[0]
        whole = {key: blob[8:] for key, blob in found.items() if _is_whole(key, blob)}
        if len(whole) < len(found):
            logger.warning(f"{len(found) - len(whole):,} vectors in {self.path} are damaged, and are computed again.")
        return {key: load(content)["tensor"] for key, content in whole.items()}

    def write(self, tensors: Mapping[str, Tensor]) -> None:
        if self.failure or not tensors:
            return
        contents = {key: save({"tensor": tensor.clone()}) for key, tensor in tensors.items()}
        rows = [(key, _checksum(key, content) + content) for key, content in contents.items()]
        with self._forgiving():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self._connection() as database, database:
                if self.max_bytes is not None:
                    database.execute(f"PRAGMA max_page_count = {self.max_bytes // _PAGE_BYTES}")
                database.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, tensor BLOB)")
                database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)

    def _connection(self) -> closing[sqlite3.Connection]:
        """One for each use, since a connection survives neither a fork nor a change of thread."""
        return closing(sqlite3.connect(self.path, timeout=_WAIT_SECONDS))

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            if self.failure is None:
                self.failure = f"Cannot keep vectors in {self.path}: {error}."
                logger.warning(f"{self.failure} Results are the same, but later runs will compute them again.")
