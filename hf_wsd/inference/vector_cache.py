"""Keeping what an encoder made of each sequence, for as long as its weights stay the same."""

import hashlib
import itertools
from array import array
from collections.abc import Iterable
from pathlib import Path

import torch
from torch import Tensor
from tqdm.auto import tqdm

from ..modeling.fingerprint import fingerprint
from ..modeling.tower import FrozenPart
from ..processing.padding import length_batches, pad_ids
from .precision import autocast
from .vector_store import VectorStore

_BATCH_TOKENS = {"cpu": 1024}
_ACCELERATOR_BATCH_TOKENS = 16384
_TOKENS_BETWEEN_WRITES = 16384


def batch_tokens(device: torch.device) -> int:
    """Return how many tokens to encode at once: on a CPU, few enough to stay in its caches."""
    return _BATCH_TOKENS.get(device.type, _ACCELERATOR_BATCH_TOKENS)


def _stored_key(sequence: bytes) -> str:
    return hashlib.blake2b(sequence, digest_size=12).hexdigest()


class VectorCache:
    """Maps token ids, as `unpad_ids` gives them, to an encoder's output. Results are held on the CPU.

    Args:
        folder: Also keep results here, so that a later run finds them.
        limit: Forget the oldest results rather than hold more than this many in memory.
        max_bytes: The most that one encoder's results take in `folder`.
    """

    def __init__(
        self, folder: str | Path | None = None, limit: int | None = None, max_bytes: int | None = None
    ) -> None:
        self.folder = None if folder is None else Path(folder)
        self.limit = limit
        self.max_bytes = max_bytes
        self.store: VectorStore | None = None
        self._identity = ""
        self._results: dict[bytes, Tensor] = {}

    def __len__(self) -> int:
        return len(self._results)

    def __getitem__(self, sequence: bytes) -> Tensor:
        return self._results[sequence]

    def fill(self, part: FrozenPart, sequences: Iterable[bytes], pad_id: int, precision: str, progress: bool) -> None:
        """Make sure that `sequences` are here, as the present weights encode them. The model is in eval mode."""
        self._switch_to(f"{part.name}-{part.variant}-{precision}-{fingerprint(part.module)}")
        wanted = dict.fromkeys(sequences)
        keys = [key for key in wanted if key not in self._results]
        if self.limit is not None and (excess := len(self) + len(keys) - self.limit) > 0:
            for key in list(itertools.islice((key for key in self._results if key not in wanted), excess)):
                del self._results[key]

        if keys and self.store:
            by_name = {_stored_key(key): key for key in keys}
            self._results |= {by_name[name]: result for name, result in self.store.read(by_name).items()}
            keys = [key for key in keys if key not in self._results]
        missing = [array("i", key) for key in keys]
        device = next(part.module.parameters()).device
        unsaved: dict[str, Tensor] = {}
        unsaved_tokens = 0
        block = None  # Holds all the results: small tensors left among the passes' large ones would fragment the heap.
        with tqdm(
            desc=part.name.replace("_", " ").capitalize(),
            total=sum(map(len, missing)),
            unit=" tokens",
            delay=5,
            leave=False,
            disable=not progress,
        ) as bar:
            for batch in length_batches([len(sequence) for sequence in missing], batch_tokens(device)):
                ids, mask = pad_ids([missing[index] for index in batch], pad_id)
                with torch.no_grad(), autocast(precision, device):
                    results = part.encode(ids.to(device), mask.to(device)).cpu()
                if block is None:
                    sizes = [len(sequence) if results.dim() == 3 else 1 for sequence in missing]
                    block = results.new_empty(sum(sizes), results.shape[-1])
                    starts = [0, *itertools.accumulate(sizes)]
                for index, result in zip(batch, results, strict=True):
                    own = block[starts[index] : starts[index + 1]]
                    kept = own.copy_(result[: len(own)]) if result.dim() == 2 else own[0].copy_(result)
                    self._results[keys[index]] = unsaved[_stored_key(keys[index])] = kept
                bar.update(tokens := int(mask.sum()))
                unsaved_tokens += tokens
                if unsaved_tokens >= _TOKENS_BETWEEN_WRITES:
                    self._save(unsaved)
                    unsaved, unsaved_tokens = {}, 0
        self._save(unsaved)

    def _switch_to(self, identity: str) -> None:
        if identity != self._identity:
            self._identity, self._results = identity, {}
            if self.folder is not None:
                self.store = VectorStore(self.folder / f"{identity}.sqlite", self.max_bytes)

    def _save(self, results: dict[str, Tensor]) -> None:
        if self.store:
            self.store.write(results)
