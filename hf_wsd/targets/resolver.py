"""From a record to its targets' lemmas, parts of speech and candidate senses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..corpora import Record, Target
from ..corpora.records import Candidate
from ..errors import WSDError
from ..inventory import PARTS_OF_SPEECH, Sense, SenseInventory, normalize_lemma
from .choices import Option, shortlist
from .finder import FoundTarget, TargetFinder
from .lexicon import Lexicon
from .terms import TermFinder, may_be_written


@dataclass(frozen=True, slots=True)
class ResolvedTarget:
    """A target with its candidates. Lemma and part of speech are None if they could not be inferred.

    Attributes:
        contested: Other readings of its words are still in the running.
    """

    target: Target
    lemma: str | None
    pos: str | None
    senses: tuple[Sense, ...]
    contested: bool = False

    @property
    def needs_scores(self) -> bool:
        return len(self.senses) > (0 if self.contested else 1)

    @property
    def is_trainable(self) -> bool:
        """A target with one sense, or with no gold one, is of no use in training."""
        return len(self.senses) > 1 and any(sense.key in self.target.gold for sense in self.senses)


Choice = list[Option[ResolvedTarget]]


class TargetResolver:
    """Fills in what a record leaves out. It never looks at gold senses."""

    def __init__(self, inventory: SenseInventory, finder: TargetFinder) -> None:
        self.inventory = inventory
        self.finder = finder

    def __reduce__(self) -> tuple[Any, ...]:
        return TargetResolver, (self.inventory, self.finder)  # `Dataset.map` hashes this, so what is cached stays out.

    @cached_property
    def _parts(self) -> tuple[SenseInventory, SenseInventory]:
        return self.inventory.split_terms()

    @cached_property
    def lexicon(self) -> Lexicon:
        """The everyday words. With a glossary alone they are WordNet's, which are then context and never targets."""
        return Lexicon(self._parts[1] or SenseInventory.wordnet())

    @cached_property
    def terms(self) -> TermFinder | None:
        return TermFinder(self._parts[0], self.lexicon, self.finder) if self._parts[0] else None

    def senses(self, lemma: str, pos: str | None, written: str) -> tuple[Sense, ...]:
        """Return the candidates of a target that is written in this way."""
        return tuple(sense for sense in self.inventory.senses(lemma, pos) if may_be_written(sense, written))

    def resolve(self, record: Record) -> list[ResolvedTarget]:
        """Return the record's targets in its own order or, if it has none listed, those found in its text."""
        return [best.reading for (best,) in self.choices_in_each([record])[0]]

    def choices_in_each(self, records: Sequence[Record], margin: float = 0) -> list[list[Choice]]:
        """Return what `resolve` would for each record, with the readings that are less than `margin` behind."""
        raw = [record for record in records if record.targets is None]
        found = iter(self._find(raw, margin) if raw else ())
        return [next(found) if record.targets is None else self._complete(record, margin) for record in records]

    def _find(self, records: Sequence[Record], margin: float) -> list[list[Choice]]:
        if not self.inventory.is_english:
            raise WSDError(
                f"{records[0].where}: the target finder reads only English, and {self.inventory.name} is in "
                f'{self.inventory.language!r}. Give "targets" with their lemmas, or use the spaCy component.'
            )
        texts = [(record.text, self.terms.find(record.text) if self.terms else []) for record in records]
        if self._parts[1]:
            found = self.finder.choices_in_each(texts, self.lexicon, margin)
        else:
            found = [[[Option(term.start, term)] for term in terms] for _, terms in texts]

        def resolved(text: str, option: Option[FoundTarget], contested: bool) -> Option[ResolvedTarget]:
            start, end, lemma, pos = option.reading
            target = ResolvedTarget(Target(start, end), lemma, pos, self.senses(lemma, pos, text[start:end]), contested)
            return Option(start, target, option.logit, option.covers)

        return [
            [[resolved(text, option, len(options) > 1) for option in options] for options in choices]
            for (text, _), choices in zip(texts, found, strict=True)
        ]

    def _complete(self, record: Record, margin: float) -> list[Choice]:
        text, targets, english = record.text, record.targets or (), self.inventory.is_english
        analyses = [self.analyses(text, target) for target in targets]
        open_choices = [rivals for rivals in analyses if len(rivals) > 1 and english]
        weighed = iter(self.finder.weigh(text, open_choices, self.lexicon) if open_choices else ())
        choices = []
        for index, (target, rivals) in enumerate(zip(targets, analyses, strict=True)):
            readings: list[tuple[str | None, str | None, float]] = [(target.lemma, target.pos, 0)]
            if len(rivals) == 1:
                readings = [(rivals[0].lemma, rivals[0].pos, 0)]
            elif rivals and english:
                (options,) = shortlist([next(weighed)], margin if target.candidates is None else 0)
                readings = [(option.reading.lemma, option.reading.pos, option.logit) for option in options]
            elif rivals:  # Nothing can choose a part of speech, so the senses of all compete.
                readings = [(rivals[0].lemma, target.pos, 0)]
            choice = []
            for lemma, pos, logit in readings:
                senses = self._candidates(record, index, lemma, pos)
                reading = ResolvedTarget(target, lemma, pos, senses, len(readings) > 1)
                choice.append(Option(target.start, reading, logit))
            choices.append(choice)
        return choices

    def _candidates(self, record: Record, index: int, lemma: str | None, pos: str | None) -> tuple[Sense, ...]:
        target = (record.targets or ())[index]
        if target.candidates is not None:
            senses = (self._sense(candidate, lemma, record, index) for candidate in target.candidates)
            return tuple({sense.key: sense for sense in senses}.values())  # One may be named by key and by synset.
        return self.senses(lemma, pos, record.text[target.start : target.end]) if lemma else ()

    def analyses(self, text: str, target: Target) -> list[FoundTarget]:
        """Return each lemma and part of speech that has senses and agrees with what the target states."""
        written = text[target.start : target.end]
        english = self.inventory.is_english
        pairs = self.terms.analyses(written, target.pos) if english and self.terms else []
        if (given := target.lemma or (None if english else normalize_lemma(written))) is not None:
            tags = PARTS_OF_SPEECH if target.pos is None else (target.pos,)
            pairs = [pair for pair in pairs if pair[0] == given] or [
                (given, pos) for pos in tags if self.senses(given, pos, written)
            ]
        elif self._parts[1]:
            # A term's lemma wins in each part of speech that the term can have.
            covered = {sense.pos for lemma, _ in pairs for sense in self._parts[0].senses(lemma)}
            everyday = [] if None in covered else self.lexicon.readings_of(written)
            pairs += [(reading.lemma, reading.pos) for reading in everyday if reading.pos not in covered]
        return [FoundTarget(target.start, target.end, lemma, pos) for lemma, pos in pairs if target.pos in (None, pos)]

    def named(self, name: str, text: str, target: Target) -> Sense | None:
        """Return the sense that a key or a synset stands for at this target."""

        def lemmas() -> Iterator[str | None]:  # Only a synset needs them.
            yield target.lemma
            yield from (analysis.lemma for analysis in self.analyses(text, target))

        return self.inventory.find(name, lemmas())

    def _sense(self, candidate: Candidate, lemma: str | None, record: Record, index: int) -> Sense:
        target = (record.targets or ())[index]
        if candidate.definition is None:
            if (sense := self.named(candidate.sense, record.text, target)) is None:
                raise WSDError(
                    f"{record.locate(index)}: the candidate {candidate.sense!r} has no definition "
                    f"and is not in {self.inventory.name}."
                )
            return sense
        lemma = lemma or normalize_lemma(record.text[target.start : target.end])
        return Sense(candidate.sense, lemma, candidate.definition, examples=candidate.examples)
