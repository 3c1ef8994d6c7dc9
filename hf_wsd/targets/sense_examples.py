"""An inventory's example sentences: where their word stands, and as labelled records."""

import zlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..inventory import PARTS_OF_SPEECH, Sense, SenseInventory, normalize_lemma
from ..inventory.morphology import Exceptions, base_forms
from .words import Word, split_words

_ONE_LEMMA_IN = 12


class Mention(NamedTuple):
    start: int
    end: int
    lemma: str


def _words(text: str) -> list[Word]:
    return [word for word in split_words(text) if word.form not in ("-", "_")]


def mentions(sense: Sense, text: str, exceptions: Exceptions) -> list[Mention]:
    """Return where a text has a word of the sense's synset, in any form. The longest come first.

    >>> mentions(Sense("k", "turn_down", "refuse", "VERB", synonyms=("turn down", "turn")), "He turned down two.", {})
    [Mention(start=3, end=14, lemma='turn_down'), Mention(start=3, end=9, lemma='turn')]
    """
    words = _words(text)
    tags: Sequence[str] = PARTS_OF_SPEECH if sense.pos is None else (sense.pos,)
    forms = [{word.form, *(base for pos in tags for base in base_forms(word.form, pos, exceptions))} for word in words]
    found = []
    for name in dict.fromkeys(map(normalize_lemma, sense.synonyms or (sense.lemma,))):
        parts = [word.form for word in _words(name)]
        found += [
            Mention(words[first].start, words[first + len(parts) - 1].end, name)
            for first in range(len(words) - len(parts) + 1)
            if parts and all(part in forms[first + index] for index, part in enumerate(parts))
        ]
    return sorted(found, key=lambda mention: (mention.start - mention.end, -len(mention.lemma)))


def is_held_out(lemma: str) -> bool:
    """Tell whether a lemma is among the twelfth whose examples are for development, and never for training."""
    return zlib.crc32(lemma.encode()) % _ONE_LEMMA_IN == 0


def example_records(inventory: SenseInventory, held_out: bool = False) -> Iterator[dict[str, Any]]:
    """Yield a record for each example that has its word in one place, if that word is ambiguous.

    WordNet lists examples by synset, so the synonym that an example uses is found from the text.
    """
    for sense in inventory:
        if not sense.examples or is_held_out(sense.lemma) != held_out:
            continue
        for text in sense.examples if len(inventory.senses(sense.lemma, sense.pos)) > 1 else ():
            found = mentions(sense, text, inventory.exceptions)
            if not found:
                continue
            start, end, lemma = found[0]
            if lemma == sense.lemma and all(other.start < end and start < other.end for other in found):
                target = {"start": start, "end": end, "lemma": lemma, "pos": sense.pos, "gold": [sense.key]}
                yield {"text": text, "targets": [target]}
