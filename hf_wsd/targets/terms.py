"""Finding a glossary's terms in text. Unlike WordNet's words, they are targets wherever they occur."""

import itertools
from collections.abc import Iterable, Sequence

from ..inventory import Sense, SenseInventory, normalize_lemma
from .finder import FoundTarget, TargetFinder
from .lexicon import Lexicon, Reading
from .words import Word, split_words

# A term with a stated part of speech is passed over where the finder prefers another by this logit: odds of 20 to 1.
_OTHER_POS_MARGIN = 3.0


def may_be_written(sense: Sense, written: str) -> bool:
    """A term that is spelt only in capitals matches only in capitals, with or without a plural ending.

    >>> scan = Sense("scan", "us", "ultrasound", synonyms=("US",))
    >>> [may_be_written(scan, written) for written in ("US", "USs", "Us", "us", "USED")]
    [True, True, False, False, False]
    """
    if sense.synset is not None:
        return True
    spellings = [name for name in sense.synonyms if normalize_lemma(name) == sense.lemma]
    if not spellings or not all(name.isupper() for name in spellings):
        return True
    return any(_letters(written) == _letters(name) + ending for name in spellings for ending in ("", "s", "es"))


def _letters(text: str) -> str:
    forms = "".join(word.form for word in split_words(text) if word.form.isalnum())
    cases = [character.isupper() for character in text if character.isalnum()]
    return "".join(letter.upper() if upper else letter for letter, upper in zip(forms, cases, strict=False))


class _TermLexicon(Lexicon):
    def __init__(self, terms: SenseInventory) -> None:
        super().__init__(terms)
        self.exceptions = terms.exceptions or SenseInventory.wordnet().exceptions

    def _base_forms(self, form: str) -> list[tuple[str, str | None]]:
        """The rules alone would read `corner` as a form of `corn`, so a word that WordNet knows keeps its bases."""
        english = SenseInventory.wordnet()
        bases = super()._base_forms(form)
        if known := english.lemmatize(form):
            return [(base, pos) for base, pos in bases if base in known]
        # WordNet lists the doubled consonants of its own verbs, but not that of "grepped".
        return bases + [(base[:-1], pos) for base, pos in bases if pos == "VERB" and base[-2:] == base[-1] * 2]


class TermFinder:
    """Takes the longest term at each place. The target finder only chooses its part of speech.

    Args:
        terms: The senses that have no synset.
        everyday: The ordinary words, which the target finder needs in order to read a sentence.
    """

    def __init__(self, terms: SenseInventory, everyday: Lexicon, finder: TargetFinder) -> None:
        self.lexicon = _TermLexicon(terms)
        self.everyday = everyday
        self.finder = finder

    def find(self, text: str) -> list[FoundTarget]:
        """Return the terms of a text, in order. They never overlap."""
        words = split_words(text)
        places: list[tuple[list[Reading], list[Reading]]] = []
        free = 0
        for first, group in itertools.groupby(self.lexicon.readings(words), key=lambda reading: reading.first):
            matches = [
                reading for reading in group if first >= free and self._senses(reading, _written(text, words, reading))
            ]
            if matches:
                free = 1 + max(reading.last for reading in matches)
                longest = [reading for reading in matches if reading.last == free - 1]
                places.append(self._rivals(longest, _written(text, words, longest[0])))
        asked = [reading for terms, others in places if len(terms) + len(others) > 1 for reading in (*terms, *others)]
        scores = dict(zip(asked, self.finder.score(words, asked, self.everyday), strict=True))
        found = []
        for terms, others in places:
            best = max(terms, key=lambda reading: scores.get(reading, 0))
            if all(scores[other] < scores[best] + _OTHER_POS_MARGIN for other in others):
                found.append(FoundTarget(words[best.first].start, words[best.last].end, best.lemma, best.pos))
        return found

    def analyses(self, written: str, pos: str | None) -> list[tuple[str, str]]:
        """Return the lemmas and parts of speech of the terms that a given target may be."""
        readings = [reading for reading in self.lexicon.readings_of(written) if pos in (None, reading.pos)]
        likely = self._likely([reading for reading in readings if self._senses(reading, written)], written)
        return [(reading.lemma, reading.pos) for reading in likely]

    def _senses(self, reading: Reading, written: str) -> list[Sense]:
        senses = self.lexicon.inventory.senses(reading.lemma, reading.pos)
        return [sense for sense in senses if may_be_written(sense, written)]

    def _likely(self, readings: Sequence[Reading], written: str) -> list[Reading]:
        """A term of any part of speech is offered as those that it has in everyday use, or else as a noun."""
        readings = [reading for reading in readings if not reading.inflected] or readings  # `Teams` before `team`.
        everyday = self.everyday.inventory

        def pruned(group: list[Reading]) -> Iterable[Reading]:
            stated = {sense.pos for reading in group for sense in self._senses(reading, written)}
            usual = {reading.pos for reading in group if everyday.senses(reading.lemma, reading.pos)} or {group[0].pos}
            return (reading for reading in group if reading.pos in stated | usual)

        lemmas = dict.fromkeys(reading.lemma for reading in readings)
        return [kept for lemma in lemmas for kept in pruned([item for item in readings if item.lemma == lemma])]

    def _rivals(self, readings: list[Reading], written: str) -> tuple[list[Reading], list[Reading]]:
        """Return a place's readings as a term, and its everyday readings in parts of speech that the term lacks."""
        terms = self._likely(readings, written)
        senses = [sense for reading in terms for sense in self._senses(reading, written)]
        is_name = not written.islower() and any(written in sense.synonyms for sense in senses)
        tags = {sense.pos for sense in senses}
        if is_name or None in tags:
            return terms, []
        others = [reading for reading in self.everyday.readings_of(written) if reading.pos not in tags]
        return terms, [reading._replace(first=terms[0].first, last=terms[0].last) for reading in others]


def _written(text: str, words: Sequence[Word], reading: Reading) -> str:
    return text[words[reading.first].start : words[reading.last].end]
