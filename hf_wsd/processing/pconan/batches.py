"""Pconan's sequences as one batch of tensors."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from ...inventory import Sense
from ...modeling.pconan.roles import Role
from ...padding import pad
from . import constraints
from .sequences import Layout, SpecialIds, token_tensors


class PconanItem(NamedTuple):
    """One target, ready to be batched."""

    layouts: list[Layout]
    senses: tuple[Sense, ...]
    gold: tuple[str, ...]


def batch_tensors(items: Sequence[PconanItem], special: SpecialIds, positions: str, rules: str) -> dict[str, Tensor]:
    """Return the arguments of the model's `forward`, its labels aside."""
    layouts = [layout for item in items for layout in item.layouts]
    ids, roles, owners = token_tensors(layouts, special)
    restarted = positions == "restarted"
    batch = {
        "input_ids": ids,
        "roles": roles,
        "attention_mask": constraints.attention_mask(roles, owners, rules, restarted),
        "token_type_ids": constraints.after_context(roles).long(),
        "position_ids": (
            constraints.restarted_positions(roles, owners) if restarted else constraints.sequential_positions(roles)
        ),
    }
    if positions == "relative":
        anchors = pad([[bound for span in layout.anchors() for bound in span] for layout in layouts], 0)
        batch["relative_positions"] = constraints.relative_positions(roles, owners, anchors.unflatten(1, (-1, 2)))

    places = pad([[-1] * len(item.senses) for item in items], -1)
    cells = [(row, gloss.column) for row, item in enumerate(items) for seq in item.layouts for gloss in seq.glosses]
    markers = (roles == Role.DEFINITION) & (owners != owners.roll(1, 1))
    places[torch.tensor(cells, dtype=torch.long).view(-1, 2).unbind(1)] = markers.flatten().nonzero()[:, 0]
    return batch | {"candidate_places": places}
