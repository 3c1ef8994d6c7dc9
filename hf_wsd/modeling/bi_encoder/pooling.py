"""From token vectors to one vector for each span. `how` is `mean` or `first`."""

import torch
from torch import Tensor


def whole_spans(attention_mask: Tensor) -> Tensor:
    """Return a span for each row of a batch, which covers all its tokens."""
    rows = torch.arange(len(attention_mask), device=attention_mask.device)
    return torch.stack([rows, torch.zeros_like(rows), attention_mask.sum(1)], 1)


def span_places(spans: Tensor, how: str) -> tuple[tuple[Tensor, Tensor], Tensor]:
    """Return the rows and positions `[T, K]` of the subwords to pool, and which of them are no padding."""
    row, start, end = spans.unbind(1)
    most = 1 if how == "first" else int((end - start).max())
    positions = start[:, None] + torch.arange(most, device=start.device)
    inside = positions < end[:, None]
    return (row[:, None], torch.where(inside, positions, start[:, None])), inside


def pool(tokens: Tensor, spans: Tensor, how: str) -> Tensor:
    """Map tokens `[B, L, n]` to `[T, n]`, in fp32 or better. Each of `spans` `[T, 3]` is a row, a start and an end."""
    places, inside = span_places(spans, how)
    weights = inside[..., None].to(torch.promote_types(tokens.dtype, torch.float32))
    return (tokens[places] * weights).sum(1) / weights.sum(1)
