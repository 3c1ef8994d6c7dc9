"""Vectors by key, in memory and perhaps on disk, for as long as what computes them stays the same."""

import hashlib
import itertools
import os
from collections.abc import Collection, Mapping
from pathlib import Path

from torch import Tensor

from ..files import cache_folder
from .vector_store import VectorStore

_MAX_GLOSS_FILE_BYTES = 10**9


class VectorCache:
    """Its vectors are held on the CPU.

    Args:
        folder: Also keep them here, so that a later run finds them.
        limit: Forget the oldest rather than hold more than this many in memory.
        max_bytes: The most that one encoder's vectors take in `folder`.
    """

    def __init__(
        self, folder: str | Path | None = None, limit: int | None = None, max_bytes: int | None = None
    ) -> None:
        self.folder = None if folder is None else Path(folder)
        self.limit = limit
        self.max_bytes = max_bytes
        self.store: VectorStore | None = None
        self.vectors: dict[bytes, Tensor] = {}
        self._identity = ""

    @classmethod
    def for_glosses(cls, limit: int | None = None) -> "VectorCache":
        """Return a cache in the folder that tagging keeps its gloss vectors in."""
        folder = os.environ.get("HF_WSD_GLOSS_CACHE") or str(cache_folder() / "glosses")
        path = None if folder.lower() == "off" else Path(folder).expanduser().resolve()
        return cls(path, limit, _MAX_GLOSS_FILE_BYTES)

    def switch_to(self, identity: str) -> None:
        """Name what computes the vectors from now on. Those of anything else are dropped from memory."""
        if identity != self._identity:
            self._identity, self.vectors = identity, {}
            if self.folder is not None:
                self.store = VectorStore(self.folder / f"{identity}.sqlite", self.max_bytes)

    def load(self, wanted: Collection[bytes]) -> list[bytes]:
        """Bring these vectors into memory, and return the keys of those that are still to be computed."""
        keys = [key for key in wanted if key not in self.vectors]
        if self.limit is not None and (excess := len(self.vectors) + len(keys) - self.limit) > 0:
            for key in list(itertools.islice((key for key in self.vectors if key not in wanted), excess)):
                del self.vectors[key]
        if keys and self.store:
            by_name = {_stored_key(key): key for key in keys}
            self.vectors |= {by_name[name]: vector for name, vector in self.store.read(by_name).items()}
        return [key for key in keys if key not in self.vectors]

    def add(self, vectors: Mapping[bytes, Tensor]) -> None:
        self.vectors |= vectors
        if self.store:
            self.store.write({_stored_key(key): vector for key, vector in vectors.items()})


def _stored_key(key: bytes) -> str:
    return hashlib.blake2b(key, digest_size=12).hexdigest()
