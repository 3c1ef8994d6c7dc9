"""From token vectors to one vector for each target or gloss. `how` is `mean` or `first`."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn


def masked_mean(tokens: Tensor, mask: Tensor) -> Tensor:
    weights = mask[..., None].to(torch.promote_types(tokens.dtype, torch.float32))
    return (tokens * weights).sum(1) / weights.sum(1)


def target_places(spans: Tensor, how: str) -> tuple[tuple[Tensor, Tensor], Tensor]:
    """Return the windows and positions `[T, K]` of the subwords to pool, and which of them are no padding."""
    window, start, end = spans.unbind(1)
    most = 1 if how == "first" else int((end - start).max())
    positions = start[:, None] + torch.arange(most, device=start.device)
    inside = positions < end[:, None]
    return (window[:, None], torch.where(inside, positions, start[:, None])), inside


def pool_unpadded(windows: list[Tensor], batch: Mapping[str, Tensor], how: str) -> Tensor:
    """Pool a batch's targets without joining its windows into one tensor, since it may use one word of each."""
    pieces = [windows[window][start:end] for window, start, end in batch["target_spans"].tolist()]
    places, inside = target_places(torch.tensor([(row, 0, len(piece)) for row, piece in enumerate(pieces)]), how)
    return masked_mean(nn.utils.rnn.pad_sequence(pieces, batch_first=True)[places], inside)
