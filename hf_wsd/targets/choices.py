"""Choosing among rival readings of a text, some of which take in later words."""

from collections.abc import Callable, Iterable, Iterator
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")


class Option(NamedTuple, Generic[T]):
    """A reading that starts at a character. A choice is a list of options with the same start.

    Attributes:
        covers: Where the later words that it takes in start. If it wins, their own choices lapse.
    """

    start: int
    reading: T
    logit: float = 0.0
    covers: frozenset[int] = frozenset()


def shortlist(choices: Iterable[list[Option[T]]], margin: float) -> Iterator[list[Option[T]]]:
    """Keep each choice's best option and those less than `margin` behind it, and drop the choices that must lapse.

    With no margin, what is left is what `settle` would choose.
    """
    surely: set[int] = set()
    perhaps: set[int] = set()
    for options in choices:
        best, *others = sorted(options, key=lambda option: -option.logit)
        if best.start in surely:
            continue
        near = [option for option in others if option.logit > best.logit - margin]
        if best.start not in perhaps:
            surely |= best.covers.intersection(*(option.covers for option in near))
        perhaps.update(best.covers, *(option.covers for option in near))
        yield [best, *near]


def settle(choices: Iterable[list[Option[T]]], support: Callable[[T], float]) -> Iterator[T]:
    """Yield the winners from left to right, once each option's `support` is added to its logit."""
    covered: set[int] = set()
    for options in choices:
        best = options[0]
        if best.start not in covered:
            if len(options) > 1:
                best = max(options, key=lambda option: option.logit + support(option.reading))
            covered |= best.covers
            yield best.reading
