"""Every way in which the words of a text could be lemmas of an inventory."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..inventory import PARTS_OF_SPEECH, SenseInventory
from ..inventory.morphology import base_forms
from ..limits import MAX_TERM
from .words import Word, split_words

_CONTRACTIONS = {"'s": ("be", "VERB"), "'re": ("be", "VERB"), "'m": ("be", "VERB"), "'ve": ("have", "VERB")}
_CONTRACTIONS["n't"] = ("not", "ADV")
#: What an expression's lemma has in place of a pronoun, as in "make up one's mind".
#: "someone's" is left out: it would make "good in its way" an obstruction.
_PLACEHOLDERS = dict.fromkeys(("my", "your", "his", "her", "its", "our", "their"), "one 's")
_PLACEHOLDERS |= dict.fromkeys(
    ("myself", "yourself", "himself", "herself", "itself", "ourselves", "yourselves", "themselves"), "oneself"
)
_KEPT_FORMS = 20_000


class Reading(NamedTuple):
    """The words `first` to `last`, both included, read as a lemma."""

    first: int
    last: int
    lemma: str
    pos: str
    inflected: bool


def _inside_initials(words: Sequence[Word], place: int) -> bool:
    """Is this a full stop with another initial straight after it? "U.S.S.R." does not start with "U.S."."""
    if words[place].form != ".":
        return False
    three = words[place : place + 3]
    return len(three) == 3 and three[2].form == "." and three[2].end - three[0].start == 3


class Lexicon:
    """Matches lemmas whatever their case, accents and hyphens, with any one of their words inflected."""

    def __init__(self, inventory: SenseInventory) -> None:
        self.inventory = inventory
        self.exceptions = inventory.exceptions
        self._lemmas: dict[str, list[str]] = {}
        self._prefixes: set[str] = set()
        self._endings: dict[str, list[tuple[str, str | None]]] = {}
        for lemma in inventory.lemmas():
            spaced = lemma.replace("_", " ").replace("-", " ")
            plain = lemma.isascii() and spaced.replace(" ", "").isalnum()
            forms = spaced.split() if plain else [word.form for word in split_words(spaced)]
            self._lemmas.setdefault(" ".join(forms), []).append(lemma)
            for length in range(1, len(forms)):
                self._prefixes.add(" ".join(forms[:length]))

    def readings(self, words: Sequence[Word]) -> list[Reading]:
        """Return all readings, overlapping ones included, in order of their first word."""
        return [reading for first in range(len(words)) for reading in self._readings_from(words, first)]

    def readings_of(self, phrase: str) -> list[Reading]:
        """Return the readings that cover the whole of `phrase`."""
        words = [word._replace(after_break=False) for word in split_words(phrase.replace("_", " "))]
        return [reading for reading in self._readings_from(words, 0) if reading.last == len(words) - 1]

    def _readings_from(self, words: Sequence[Word], first: int) -> Iterator[Reading]:
        # A path is the spelling so far, and the part of speech that an inflection has committed it to.
        paths: list[tuple[str, str | None]] = [("", None)]
        for last in range(first, min(len(words), first + MAX_TERM)):
            word = words[last]
            if not paths or (last > first and word.after_break):
                return
            if word.form in ("-", "_") and last > first:
                continue
            joined = last > first and words[last - 1].form == "-"
            reached: dict[tuple[str, str | None], None] = {}
            for spelling, pos in paths:
                stems = [spelling + " ", spelling] if joined else [spelling and spelling + " "]  # "over-all"
                endings = [(word.form, pos)] if pos else self._endings_of(word.form)
                if last > first and word.form in _PLACEHOLDERS:
                    endings = [*endings, (_PLACEHOLDERS[word.form], pos)]
                reached |= {(stem + form, tag): None for stem in stems for form, tag in endings}
            if not _inside_initials(words, last):
                yield from self._complete(list(reached), first, last)
            hyphen_next = last + 1 < len(words) and words[last + 1].form == "-"
            paths = [path for path in reached if path[0] in self._prefixes or (hyphen_next and last == first)]

    def _endings_of(self, form: str) -> list[tuple[str, str | None]]:
        """Return a word as it stands and as each base form. Most words of a text have been met before."""
        if form not in self._endings:
            if len(self._endings) >= _KEPT_FORMS:
                self._endings = {}
            self._endings[form] = [(form, None), *self._base_forms(form)]
        return self._endings[form]

    def _base_forms(self, form: str) -> list[tuple[str, str | None]]:
        if form in _CONTRACTIONS:
            return [_CONTRACTIONS[form]]
        return [(base, pos) for pos in PARTS_OF_SPEECH for base in base_forms(form, pos, self.exceptions)]

    def _complete(self, paths: list[tuple[str, str | None]], first: int, last: int) -> Iterator[Reading]:
        found: dict[tuple[str, str], bool] = {}
        for spelling, committed in paths:
            for lemma in self._lemmas.get(spelling, ()):
                tags = {sense.pos for sense in self.inventory.senses(lemma)}
                for pos in (committed,) if committed else PARTS_OF_SPEECH:
                    if pos in tags or None in tags:
                        found.setdefault((lemma, pos), committed is not None)
        return (Reading(first, last, lemma, pos, inflected) for (lemma, pos), inflected in found.items())
