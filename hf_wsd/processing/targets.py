"""From a record to its targets' lemmas, parts of speech and candidate senses."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..collector import collector_paused
from ..corpora import Record, Target
from ..corpora.records import Candidate
from ..errors import WSDError
from ..inventory import PARTS_OF_SPEECH, Sense, SenseInventory, normalize_lemma
from .lexicon import Lexicon
from .target_finder import FoundTarget, TargetFinder
from .terms import TermFinder, may_be_written


@dataclass(frozen=True, slots=True)
class ResolvedTarget:
    """A target with its candidates. Lemma and part of speech are None if they could not be inferred."""

    target: Target
    lemma: str | None
    pos: str | None
    senses: tuple[Sense, ...]

    @property
    def teaches(self) -> bool:
        """A target with one sense, or with no gold one, is of no use in training."""
        return len(self.senses) > 1 and any(sense.key in self.target.gold for sense in self.senses)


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
        return self.resolve_each([record])[0]

    def resolve_each(self, records: Sequence[Record]) -> list[list[ResolvedTarget]]:
        """Return `resolve` for many records, faster."""
        raw = [record for record in records if record.targets is None]
        found = iter(self._find(raw) if raw else ())
        return [next(found) if record.targets is None else self._complete(record, record.targets) for record in records]

    @collector_paused()
    def _find(self, records: Sequence[Record]) -> list[list[ResolvedTarget]]:
        if not self.inventory.is_english:
            raise WSDError(
                f"{records[0].where}: the target finder reads only English, and {self.inventory.name} is in "
                f'{self.inventory.language!r}. Give "targets" with their lemmas, or use the spaCy component.'
            )
        texts = [record.text for record in records]
        found = [self.terms.find(text) if self.terms else [] for text in texts]
        if self._parts[1]:
            found = self.finder.find_in_each(list(zip(texts, found, strict=True)), self.lexicon)
        return [
            [
                ResolvedTarget(Target(start, end), lemma, pos, self.senses(lemma, pos, text[start:end]))
                for start, end, lemma, pos in own
            ]
            for text, own in zip(texts, found, strict=True)
        ]

    def _complete(self, record: Record, targets: Sequence[Target]) -> list[ResolvedTarget]:
        choices = [self.analyses(record.text, target) for target in targets]
        open_choices = [rivals for rivals in choices if len(rivals) > 1 and self.inventory.is_english]
        chosen = iter(self.finder.choose(record.text, open_choices, self.lexicon) if open_choices else ())
        resolved = []
        for index, (target, rivals) in enumerate(zip(targets, choices, strict=True)):
            lemma, pos = target.lemma, target.pos
            if len(rivals) > 1 and not self.inventory.is_english:
                lemma = rivals[0].lemma  # Nothing can choose a part of speech, so the senses of all compete.
            elif rivals:
                _, _, lemma, pos = next(chosen) if len(rivals) > 1 else rivals[0]
            if target.candidates is not None:
                senses = tuple(self._sense(candidate, lemma, record, index) for candidate in target.candidates)
            else:
                senses = self.senses(lemma, pos, record.text[target.start : target.end]) if lemma else ()
            resolved.append(ResolvedTarget(target, lemma, pos, senses))
        return resolved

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

    def _sense(self, candidate: Candidate, lemma: str | None, record: Record, index: int) -> Sense:
        if candidate.definition is None:
            if candidate.sense not in self.inventory:
                raise WSDError(
                    f"{record.locate(index)}: the candidate {candidate.sense!r} has no definition "
                    f"and is not in {self.inventory.name}."
                )
            return self.inventory[candidate.sense]
        target = (record.targets or ())[index]
        lemma = lemma or normalize_lemma(record.text[target.start : target.end])
        return Sense(candidate.sense, lemma, candidate.definition, examples=candidate.examples)
