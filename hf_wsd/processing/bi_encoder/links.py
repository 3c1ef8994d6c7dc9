"""The texts that a sense is linked to, as subwords: its examples, and the glosses of related senses."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor
from transformers import PreTrainedTokenizerBase

from ...inventory import Sense
from ...inventory.morphology import Exceptions
from ...targets.sense_examples import mentions
from ..windows import Ids, Placement, place_targets

_MAX_EXAMPLES = 4

Text = TypeVar("Text", bound=Hashable)


class Links(NamedTuple):
    examples: list[Placement]
    related: list[Ids]


def placed_examples(
    sense: Sense, tokenizer: PreTrainedTokenizerBase, max_length: int, exceptions: Exceptions
) -> list[Placement]:
    """Return a sense's examples with the place of its word in each. One that lacks the word counts whole."""
    placements = []
    for text in sense.examples[:_MAX_EXAMPLES]:
        found = mentions(sense, text, exceptions)
        span = (found[0].start, found[0].end) if found else (0, len(text))
        placements += place_targets(tokenizer, text, [span], max_length)
    return placements


def link_rows(linked: Sequence[list[Text]], start: list[Text]) -> tuple[Tensor, list[Text]]:
    """Return the links `[K, 2]` from each sense to its texts, and the texts: `start`, then each other one once."""
    texts, rows = list(start), {text: row for row, text in enumerate(start)}
    pairs = []
    for sense, texts_of_sense in enumerate(linked):
        for text in texts_of_sense:
            if (row := rows.setdefault(text, len(texts))) == len(texts):
                texts.append(text)
            pairs.append((sense, row))
    return torch.tensor(pairs, dtype=torch.long).view(-1, 2), texts
