"""Pconan's attention mask and positions, from each token's role and owner.

In `[B, L]` tensors, `roles` holds `Role`s. `owners` numbers the candidates and then the context definitions of a
sequence from 1; a definition and its example have the same owner, and every other token has 0.
"""

from functools import cache

import torch
from torch import Tensor

from ...modeling.pconan.roles import Role

POSITIONS = ("relative", "restarted", "sequential")
RULES = "abcd"

_CONTEXT = [Role.CONTEXT, Role.OPEN, Role.TARGET, Role.CLOSE]
_DEFINITIONS = [Role.DEFINITION, Role.CONTEXT_DEFINITION]
#: The readers and the read of each rule in the paper's Table 1. A rule holds between different owners.
_MASKED = {
    "a": (_CONTEXT, [Role.EXAMPLE]),
    "b": (_DEFINITIONS, [Role.EXAMPLE]),
    "c": ([Role.EXAMPLE], _DEFINITIONS),
    "d": ([Role.EXAMPLE], [Role.EXAMPLE]),
}
_GLOSSES = [*_DEFINITIONS, Role.EXAMPLE]


@cache
def _readable(rules: str, restarted: bool) -> Tensor:
    """Return whether one role may read another of a different owner."""
    table = torch.ones(len(Role), len(Role), dtype=torch.bool)
    # Restarted glosses share their positions, so a `<def>` that read them all could not tell which was its own.
    for readers, read in [_MASKED[rule] for rule in rules] + [(_GLOSSES, _GLOSSES)] * restarted:
        table[torch.tensor(readers)[:, None], torch.tensor(read)] = False
    return table


def attention_mask(roles: Tensor, owners: Tensor, rules: str, restarted: bool) -> Tensor:
    """Return `[B, L, L]`, true where the row may read the column. Padding reads, and is never read."""
    rows = _readable(rules, restarted)[roles]
    allowed = rows.gather(2, roles[:, None, :].expand(-1, roles.shape[1], -1))
    return (allowed | (owners[:, :, None] == owners[:, None, :])) & (roles != Role.PADDING)[:, None, :]


def sequential_positions(roles: Tensor) -> Tensor:
    return torch.arange(roles.shape[1]) * (roles != Role.PADDING)


def after_context(roles: Tensor) -> Tensor:
    """Return `[B, L]`, true from the token after the first `[SEP]`."""
    special = (roles == Role.SPECIAL).long()
    return special.cumsum(1) - special >= 2


def restarted_positions(roles: Tensor, owners: Tensor) -> Tensor:
    """Return `[B, L]`. Each owner's tokens count on from the context, and the last `[SEP]` follows the longest."""
    later = after_context(roles)
    context_length = (~later).sum(1, keepdim=True)
    positions = torch.where(later, context_length + _offsets(owners), torch.arange(roles.shape[1]))
    positions = positions * (~later | (owners > 0))
    return torch.where(later & (roles == Role.SPECIAL), positions.amax(1, keepdim=True) + 1, positions)


def relative_positions(roles: Tensor, owners: Tensor, anchors: Tensor) -> Tensor:
    """Return `[B, L, L]`: the row's position minus the column's, as in the paper's section 2.2. It is antisymmetric.

    Args:
        anchors: `[B, O, 2]`: for each owner from 0, where the word that it defines starts and ends in the context.
    """
    index = torch.arange(roles.shape[1])
    row, in_context = index[None, :, None], ~after_context(roles)
    start, end = (bound.gather(1, owners)[:, None, :] for bound in anchors.unbind(2))
    # Seen from the context, a gloss starts right after it. Seen from its own word, right after that word.
    origin = torch.where((start <= row) & (row < end), end, in_context.sum(1)[:, None, None])
    fixed = in_context[:, :, None] & (owners > 0)[:, None, :]
    distances = row - origin - _offsets(owners)[:, None, :]
    # A candidate's `<def>` stands right before its example's.
    opens = roles != roles.roll(1, 1)
    is_first = (owners != owners.roll(1, 1)) & (roles == Role.DEFINITION)
    paired = is_first[:, :, None] & (opens & (roles == Role.EXAMPLE))[:, None, :]
    paired &= owners[:, :, None] == owners[:, None, :]
    fixed, distances = fixed | paired, distances.masked_fill(paired, -1)
    return torch.where(fixed, distances, torch.where(fixed.mT, -distances.mT, row - index))


def _offsets(owners: Tensor) -> Tensor:
    """Return how far each token is from the first of its run of one owner."""
    index = torch.arange(owners.shape[1])
    return index - (index * (owners != owners.roll(1, 1))).cummax(1).values
