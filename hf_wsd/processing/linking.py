"""The texts that a sense is linked to, as subwords: its examples, and the glosses of related senses."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..inventory import Sense, SenseInventory
from .sense_examples import mentions
from .windows import Ids, place_targets

_MAX_EXAMPLES = 4


class Links(NamedTuple):
    """In `examples`, the subwords of the sense's own word are marked by being `~id`."""

    examples: list[Ids]
    related: list[Ids]


def links_of(senses: Sequence[Sense], processor: Any) -> list[Links]:
    """Return the senses' links. An example that lacks its sense's word is marked whole."""
    exceptions = processor.inventory.exceptions or SenseInventory.wordnet().exceptions

    def marked(sense: Sense, text: str) -> Ids:
        found = mentions(sense, text, exceptions)
        span = (found[0].start, found[0].end) if found else (0, len(text))
        ((window, first, stop),) = place_targets(processor.tokenizer, text, [span], processor.max_gloss_length)
        return (*window[:first], *(~id_ for id_ in window[first:stop]), *window[stop:])

    related = processor.inventory.related_to_each(senses)
    glosses = iter(processor.gloss_ids(processor.gloss_text(other) for own in related for other in own))
    return [
        Links([marked(sense, text) for text in sense.examples[:_MAX_EXAMPLES]], [next(glosses) for _ in own])
        for sense, own in zip(senses, related, strict=True)
    ]


def link_rows(linked: list[list[Ids]], start: list[Ids]) -> tuple[Tensor, list[Ids]]:
    """Return the links `[K, 2]` from each sense to its texts, and the texts: `start`, then each other one once."""
    texts, rows = list(start), {ids: row for row, ids in enumerate(start)}
    pairs = []
    for sense, own in enumerate(linked):
        for ids in own:
            if (row := rows.setdefault(ids, len(texts))) == len(texts):
                texts.append(ids)
            pairs.append((sense, row))
    return torch.tensor(pairs, dtype=torch.long).view(-1, 2), texts
