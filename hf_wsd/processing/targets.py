"""From a record to its targets' lemmas, parts of speech and candidate senses."""

from dataclasses import dataclass
from functools import cached_property

from ..corpora import Record, Target
from ..corpora.records import Candidate
from ..errors import WSDError
from ..inventory import PARTS_OF_SPEECH, Sense, SenseInventory, normalize_lemma
from .lexicon import Lexicon
from .target_finder import FoundTarget, TargetFinder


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

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon(self.inventory)

    def resolve(self, record: Record) -> list[ResolvedTarget]:
        """Return the record's targets in its own order or, if it has none listed, those found in its text."""
        if record.targets is None:
            return [
                ResolvedTarget(Target(start, end), lemma, pos, self.inventory.senses(lemma, pos))
                for start, end, lemma, pos in self.finder.find(record.text, self.lexicon)
            ]
        choices = [self.analyses(record.text, target) for target in record.targets]
        open_choices = [rivals for rivals in choices if len(rivals) > 1]
        chosen = iter(self.finder.choose(record.text, open_choices, self.lexicon) if open_choices else ())
        resolved = []
        for index, (target, rivals) in enumerate(zip(record.targets, choices, strict=True)):
            lemma, pos = target.lemma, target.pos
            if rivals:
                _, _, lemma, pos = next(chosen) if len(rivals) > 1 else rivals[0]
            if target.candidates is not None:
                senses = tuple(self._sense(candidate, lemma, record, index) for candidate in target.candidates)
            else:
                senses = self.inventory.senses(lemma, pos) if lemma else ()
            resolved.append(ResolvedTarget(target, lemma, pos, senses))
        return resolved

    def analyses(self, text: str, target: Target) -> list[FoundTarget]:
        """Return each lemma and part of speech that has senses and agrees with what the target states."""
        if target.lemma is None:
            pairs = [(r.lemma, r.pos) for r in self.lexicon.readings_of(text[target.start : target.end])]
        else:
            tags = PARTS_OF_SPEECH if target.pos is None else (target.pos,)
            pairs = [(target.lemma, pos) for pos in tags if self.inventory.senses(target.lemma, pos)]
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
