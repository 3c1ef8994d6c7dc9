"""Pconan's input sequences: what they hold, how they are made to fit, and their tensors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor

from ...modeling.pconan.roles import Role
from ...padding import pad

#: A range of subwords in a text.
Span = tuple[int, int]
#: Shortening leaves a target at least this many subwords of context, if it had them.
_MIN_CONTEXT = 32


class Gloss(NamedTuple):
    """A candidate. `column` is its place among the target's senses, wherever it stands in the sequence."""

    column: int
    definition: Sequence[int]
    example: Sequence[int]


class ContextDefinition(NamedTuple):
    word: Span
    definition: Sequence[int]


class SpecialIds(NamedTuple):
    cls: int
    sep: int
    pad: int
    quote: int
    marker: int


def window_around(target: Span, text_length: int, size: int) -> Span:
    """Return at most `size` subwords with the target in their middle, or as near to it as the text allows."""
    size = max(size, target[1] - target[0])
    start = max(0, min(target[0] - (size - (target[1] - target[0])) // 2, text_length - size))
    return start, min(text_length, start + size)


@dataclass(frozen=True, slots=True)
class Layout:
    """`[CLS] context with <d> target </d> [SEP] <def> definition <def> example … <def> context definition … [SEP]`

    `text` is a whole record's subwords, of which `window` is the context. Context definitions come nearest first.
    """

    text: Sequence[int]
    window: Span
    target: Span
    glosses: tuple[Gloss, ...]
    context_definitions: tuple[ContextDefinition, ...]

    def __len__(self) -> int:
        glosses = sum(1 + len(definition) + len(example) + bool(example) for _, definition, example in self.glosses)
        others = sum(1 + len(definition) for _, definition in self.context_definitions)
        return 5 + self.window[1] - self.window[0] + glosses + others

    def segments(self, special: SpecialIds) -> Iterator[tuple[Role, int, Sequence[int]]]:
        """Yield each segment's role, owner and ids. `quote` stands in for `<d>`, and `marker` for `<def>`."""
        text, (first, stop) = self.text, self.target
        yield Role.SPECIAL, 0, [special.cls]
        yield Role.CONTEXT, 0, text[self.window[0] : first]
        yield Role.OPEN, 0, [special.quote]
        yield Role.TARGET, 0, text[first:stop]
        yield Role.CLOSE, 0, [special.quote]
        yield Role.CONTEXT, 0, text[stop : self.window[1]]
        yield Role.SPECIAL, 0, [special.sep]
        for owner, (_, definition, example) in enumerate(self.glosses, 1):
            yield Role.DEFINITION, owner, [special.marker, *definition]
            if example:
                yield Role.EXAMPLE, owner, [special.marker, *example]
        for owner, (_, definition) in enumerate(self.context_definitions, 1 + len(self.glosses)):
            yield Role.CONTEXT_DEFINITION, owner, [special.marker, *definition]
        yield Role.SPECIAL, 0, [special.sep]

    def anchors(self) -> list[Span]:
        """Return, for each owner from 0, the place in the sequence of the word that it defines."""
        shift, (first, stop) = 1 - self.window[0], self.target
        words = [
            (start + shift + 2 * (start >= stop), end + shift + 2 * (start >= stop))
            for (start, end), _ in self.context_definitions
        ]
        return [(0, 0), *[(first + shift, stop + shift + 2)] * len(self.glosses), *words]


def fit(layout: Layout, max_length: int) -> list[Layout]:
    """Return the layout within `max_length`: shortened or, if that is not enough, as several that share its glosses.

    The result does not depend on the order of the glosses. One definition and a whole window must fit.
    """
    if len(layout) <= max_length:
        return [layout]
    ranked = sorted(layout.glosses, key=lambda gloss: (len(gloss.definition), [*gloss.definition], [*gloss.example]))
    ranks = {gloss.column: rank for rank, gloss in enumerate(ranked)}
    for count in range(1, len(ranked) + 1):
        for shorter in _shortenings(layout):
            groups = [
                replace(
                    shorter, glosses=tuple(gloss for gloss in shorter.glosses if ranks[gloss.column] % count == nth)
                )
                for nth in range(count)
            ]
            if all(len(group) <= max_length for group in groups):
                return groups
    raise AssertionError("The processor's lengths leave room for one definition.")


def _shortenings(layout: Layout) -> Iterator[Layout]:
    """Give up the context definitions from the farthest, then the far context, then the examples."""
    for kept in range(len(layout.context_definitions), -1, -1):
        yield (layout := replace(layout, context_definitions=layout.context_definitions[:kept]))
    size = layout.window[1] - layout.window[0]
    while size > _MIN_CONTEXT:
        size = max(_MIN_CONTEXT, size * 3 // 4)
        yield (layout := replace(layout, window=window_around(layout.target, len(layout.text), size)))
    for kept in (8, 0):
        yield replace(layout, glosses=tuple(gloss._replace(example=gloss.example[:kept]) for gloss in layout.glosses))


def token_tensors(layouts: Sequence[Layout], special: SpecialIds) -> tuple[Tensor, Tensor, Tensor]:
    """Return the ids, roles and owners, each `[B, L]`."""
    rows = [list(layout.segments(special)) for layout in layouts]
    ids = pad([[id_ for _, _, segment in row for id_ in segment] for row in rows], special.pad)
    for row, layout in zip(rows, layouts, strict=True):
        row.append((Role.PADDING, 0, range(ids.shape[1] - len(layout))))
    table = torch.tensor([(role, owner, len(segment)) for row in rows for role, owner, segment in row])
    roles, owners = (column.repeat_interleave(table[:, 2]).view(ids.shape) for column in table[:, :2].unbind(1))
    return ids, roles, owners
