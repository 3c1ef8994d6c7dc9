"""What the target finder knows about a word and about a reading, as strings.

Saved finders hold a vocabulary of these strings, so a change here needs a new format version.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ..inventory import SenseInventory
from .lexicon import Reading
from .words import Word

READING_FEATURES = 9


def _shape(text: str) -> str:
    if text[0].isdigit():
        return "digits"
    if text.isupper():
        return "upper" if len(text) > 1 else "initial"
    return "title" if text[0].isupper() else "lower" if text[0].isalpha() else "mark"


def word_features(word: Word) -> list[str]:
    """The first feature is the word itself."""
    return [f"word {word.form}", f"end3 {word.form[-3:]}", f"end2 {word.form[-2:]}", f"shape {_shape(word.text)}"]


class _Lemma(NamedTuple):
    """What an inventory says of a lemma in one part of speech."""

    tag_count: int
    capitals: str
    senses: int
    field: int | None


_LEMMAS: WeakKeyDictionary[SenseInventory, dict[tuple[str, str], _Lemma]] = WeakKeyDictionary()


def _lemmas(readings: Sequence[Reading], inventory: SenseInventory) -> list[_Lemma]:
    known = _LEMMAS.setdefault(inventory, {})
    for _, _, lemma, pos, _ in readings:
        if (lemma, pos) not in known:
            senses = inventory.senses(lemma, pos)
            spellings = [name for sense in senses for name in sense.synonyms if name.lower().replace(" ", "_") == lemma]
            count, capitals = sum(sense.count or 0 for sense in senses), str(sorted(set(map(_shape, spellings))))
            known[lemma, pos] = _Lemma(count, capitals, len(senses), senses[0].lexicographer_file if senses else None)
    return [known[reading.lemma, reading.pos] for reading in readings]


def reading_features(
    words: Sequence[Word],
    readings: Sequence[Reading],
    inventory: SenseInventory,
    discounts: Mapping[tuple[str, str], int] | None = None,
) -> list[list[str]]:
    """Describe each reading. The first feature is the lemma itself.

    Args:
        discounts: How much to take off the tag count of each lemma and part of speech. WordNet's counts
            come from SemCor, so a training document has to be taken out of them.
    """
    lemmas = _lemmas(readings, inventory)
    levels = []
    best: dict[int, int] = {}
    for reading, entry in zip(readings, lemmas, strict=True):
        count = entry.tag_count - (discounts or {}).get((reading.lemma, reading.pos), 0)
        levels.append(max(count, 0).bit_length())
        best[reading.first] = max(best.get(reading.first, 0), levels[-1])

    features = []
    for (first, last, lemma, pos, inflected), entry, level in zip(readings, lemmas, levels, strict=True):
        span = words[first : last + 1]
        kind = f"{pos} {'one' if first == last else 'many'}"
        written = "".join(word.text for word in span).lower()
        features.append(
            [
                f"lemma {lemma} {pos}",
                f"count {kind} {level}",
                f"behind {kind} {inflected} {best[first] - level}",
                f"inflected {kind} {inflected and span[-1].form[-2:]}",
                f"capitals {kind} {entry.capitals} {_shape(span[0].text)} {_shape(span[-1].text)}",
                f"senses {kind} {entry.senses.bit_length()} {level == 0}",
                f"field {kind} {entry.field}",
                f"length {pos} {min(len(span), 5)} {'-' in written} {'-' in lemma} {'_' in lemma}",
                f"last {kind} {span[-1].form if first != last else ''}",
            ]
        )
    return features
