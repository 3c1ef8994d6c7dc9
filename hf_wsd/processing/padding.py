"""Padding sequences of ids, and grouping them so that little padding is needed."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from .windows import Ids


def pad(rows: Sequence[Sequence[float]], value: float) -> Tensor:
    """Return the rows as a matrix with at least one column. Its type is that of `value` and the rows."""
    width = max(1, *map(len, rows))
    return torch.tensor([[*row, *[value] * (width - len(row))] for row in rows])


def pad_ids(sequences: Sequence[Ids], pad_id: int) -> tuple[Tensor, Tensor]:
    """Return input ids and the attention mask."""
    lengths = torch.tensor([len(sequence) for sequence in sequences])
    mask = torch.arange(int(lengths.max())) < lengths[:, None]
    ids = torch.from_numpy(np.fromiter(itertools.chain.from_iterable(sequences), np.int64))
    return torch.full(mask.shape, pad_id).masked_scatter_(mask, ids), mask.long()


def unpad_ids(ids: Tensor, mask: Tensor) -> list[Ids]:
    return [tuple(row[:length]) for row, length in zip(ids.tolist(), mask.sum(1).tolist(), strict=True)]


def length_batches(lengths: Sequence[int], max_tokens: int, max_rows: int | None = None) -> Iterator[list[int]]:
    """Yield the indices of sequences, longest first, in groups of at most `max_tokens` once padded."""
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    start = 0
    while start < len(order):
        rows = max(1, min(max_tokens // lengths[order[start]], max_rows or len(order)))
        yield order[start : start + rows]
        start += rows
