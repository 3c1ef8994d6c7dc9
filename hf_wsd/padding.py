"""Padding sequences of ids, and grouping them so that little padding is needed."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor


def pad(rows: Sequence[Sequence[int]], value: int) -> Tensor:
    """Return whole numbers or truth values, as `value` is, in a matrix with at least one column."""
    lengths = np.array([len(row) for row in rows])
    matrix = np.full((len(rows), max(1, lengths.max())), value, bool if isinstance(value, bool) else np.int64)
    matrix[np.arange(matrix.shape[1]) < lengths[:, None]] = np.fromiter(itertools.chain(*rows), matrix.dtype)
    return torch.from_numpy(matrix)


def pad_ids(sequences: Sequence[Sequence[int]], pad_id: int) -> tuple[Tensor, Tensor]:
    """Return input ids and the attention mask."""
    ids = pad(sequences, pad_id)
    return ids, (torch.arange(ids.shape[1]) < torch.tensor([len(sequence) for sequence in sequences])[:, None]).long()


def batch_tokens(device: torch.device) -> int:
    """Return how many tokens to encode at once: on a CPU, few enough to stay in its caches."""
    return 1024 if device.type == "cpu" else 16384


def length_batches(lengths: Sequence[int], max_tokens: int, max_rows: int | None = None) -> Iterator[list[int]]:
    """Yield the indices of sequences, longest first, in groups of at most `max_tokens` once padded."""
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    start = 0
    while start < len(order):
        rows = max(1, min(max_tokens // lengths[order[start]], max_rows or len(order)))
        yield order[start : start + rows]
        start += rows
