"""Scores by test set, part of speech and sense frequency, each beside the first-sense baseline."""

import itertools
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..errors import WSDError
from ..inventory import PARTS_OF_SPEECH, Sense, SenseInventory
from ..inventory.sense import normalize_sense_key
from .f1 import compare, score
from .uncertainty import calibration

_ID_WITH_SET = re.compile(r"(.+)\.d\d+\.s\d+\.t\d+")
#: A sense is rare if the training data has it, at most this often.
_RARE = 5
#: Where each range starts.
_TAG_COUNTS = (0, 1, 6, 21, 101)
_CANDIDATES = (1, 2, 3, 5, 10, 20)


@dataclass(frozen=True, slots=True)
class Instance:
    """A scored target. All but its gold senses and its answers may be unknown.

    Attributes:
        place: Its record's text, and its start and end there.
        senses: What is known of its candidates and answers.
        rival_answers: The answers of a system to compare with.
    """

    gold: tuple[str, ...]
    answers: tuple[str, ...]
    pos: str | None = None
    candidates: tuple[str, ...] = ()
    test_set: str | None = None
    gold_probability: float | None = None
    score: float | None = None
    id: Any = None
    place: tuple[str, int, int] | None = None
    senses: tuple[Sense, ...] = ()
    rival_answers: tuple[str, ...] | None = None

    @property
    def first_sense(self) -> str | None:
        return self.candidates[0] if self.candidates else None

    @property
    def tag_count(self) -> int | None:
        """The tag count of its commonest gold sense."""
        counts = (sense.count for sense in self.senses if sense.key in self.gold and sense.count is not None)
        return max(counts, default=None)

    @classmethod
    def from_keys(
        cls, gold: Sequence[str], answers: Sequence[str], inventory: SenseInventory, test_set: str | None = None
    ) -> "Instance":
        """Take the part of speech and the candidates from the first gold key that the inventory has.

        Senses may be named by their synsets. If all the gold is, its lemma is unknown, so synsets are compared.
        """
        known = [(name, sense) for name in gold if (sense := inventory.find(name))]
        keyed = [sense for name, sense in known if sense.key in (name, normalize_sense_key(name))]
        if not keyed:

            def synsets(names: Sequence[str]) -> tuple[str, ...]:
                return tuple(((sense := inventory.find(name)) and sense.synset) or name for name in names)

            return cls(synsets(gold), synsets(answers), known[0][1].pos if known else None, test_set=test_set)
        lemmas, senses = [sense.lemma for sense in keyed], inventory.senses(keyed[0].lemma, keyed[0].pos)
        gold, answers = (sense_keys(names, inventory, lemmas) for names in (gold, answers))
        return cls(gold, answers, keyed[0].pos, tuple(sense.key for sense in senses), test_set, senses=senses)


def sense_keys(names: Sequence[str], inventory: SenseInventory, lemmas: Sequence[str]) -> tuple[str, ...]:
    """Return the key of each sense that the inventory knows, and any other name as it is."""
    return tuple(sense.key if (sense := inventory.find(name, lemmas)) else name for name in names)


def with_rival(instances: Sequence[Instance], rivals: Sequence[Instance]) -> list[Instance]:
    """Pair the instances with another system's for the same targets."""
    if [instance.gold for instance in instances] != [instance.gold for instance in rivals]:
        raise WSDError("The two systems name the gold senses differently. Give both the same inventory.")
    return [
        replace(instance, rival_answers=other.answers, senses=(*other.senses, *instance.senses))
        for instance, other in zip(instances, rivals, strict=True)
    ]


def slice_title(slice_name: str) -> str:
    return slice_name.upper() if slice_name in ("mfs", "lfs") else slice_name.replace("_", " ")


def set_named_in(target_id: object) -> str | None:
    """Return the test set of an id from a joined file, such as `senseval2.d000.s000.t000` in ALL."""
    match = _ID_WITH_SET.fullmatch(str(target_id))
    return match[1] if match else None


def build_report(
    instances: Sequence[Instance], seen: Mapping[str, int] | None = None, intervals: bool = False
) -> dict[str, Any]:
    """Return the scores of all instances, and the same for subsets of them.

    The subsets are under `sets`, `pos`, `slices`, `tag_counts` and `candidates`.

    Each holds `precision`, `recall`, `f1`, `macro_f1`, `targets` and `first_sense_f1`. The slice `mfs` is
    the targets whose first sense is gold, and `lfs` is the rest. Subsets with no targets are left out.
    Where answers have scores there is also `calibration`, and where there is a rival each holds `comparison`.

    Args:
        seen: `count_senses` of the training data. It adds the slices `rare_sense`, `unseen_sense` and `unseen_lemma`.
        intervals: Add 95% bootstrap intervals.
    """
    sets = dict.fromkeys(instance.test_set for instance in instances if instance.test_set)
    subsets = {
        "sets": {name: [instance for instance in instances if instance.test_set == name] for name in sets},
        "pos": {pos: [instance for instance in instances if instance.pos == pos] for pos in PARTS_OF_SPEECH},
        "slices": _slices([instance for instance in instances if instance.candidates], seen),
        "tag_counts": _ranges(instances, lambda instance: instance.tag_count, _TAG_COUNTS),
        "candidates": _ranges(instances, lambda instance: len(instance.candidates), _CANDIDATES),
    }
    report = _scores(instances, intervals) | {
        kind: {name: _scores(members, intervals) for name, members in groups.items() if members}
        for kind, groups in subsets.items()
    }
    if answers := [(item.score, item.answers[0] in item.gold) for item in instances if item.score is not None]:
        report["calibration"] = calibration(answers, len(instances))
    return report


def _ranges(
    instances: Sequence[Instance], measure: Callable[[Instance], int | None], starts: Sequence[int]
) -> dict[str, list[Instance]]:
    measured = [(size, instance) for instance in instances if (size := measure(instance)) is not None]
    ranges = {
        str(start) if stop == start + 1 else f"{start} to {stop - 1}": [
            instance for size, instance in measured if start <= size < stop
        ]
        for start, stop in itertools.pairwise(starts)
    }
    return ranges | {f"{starts[-1]} or more": [instance for size, instance in measured if size >= starts[-1]]}


def _slices(instances: Sequence[Instance], seen: Mapping[str, int] | None) -> dict[str, list[Instance]]:
    slices = {
        "mfs": [instance for instance in instances if instance.first_sense in instance.gold],
        "lfs": [instance for instance in instances if instance.first_sense not in instance.gold],
    }
    if seen is None:
        return slices

    def count(senses: Sequence[str]) -> int:
        return max(seen.get(sense, 0) for sense in senses)

    return slices | {
        "rare_sense": [instance for instance in slices["lfs"] if 0 < count(instance.gold) <= _RARE],
        "unseen_sense": [instance for instance in slices["lfs"] if not count(instance.gold)],
        "unseen_lemma": [item for item in instances if len(item.candidates) > 1 and not count(item.candidates)],
    }


def _scores(instances: Sequence[Instance], intervals: bool) -> dict[str, Any]:
    baseline = [(instance.gold, instance.candidates[:1]) for instance in instances]
    known = any(answers for _, answers in baseline)
    scores = score(((instance.gold, instance.answers) for instance in instances), intervals)
    if instances and instances[0].rival_answers is not None:
        scores["comparison"] = compare((item.gold, item.answers, item.rival_answers or ()) for item in instances)
    return scores | {"first_sense_f1": score(baseline)["f1"] if known else None}


def main_metrics(report: dict[str, Any]) -> dict[str, float]:
    """Return a report's overall figures, flat."""
    metrics = {name: report[name] for name in ("f1", "precision", "recall", "macro_f1")}
    metrics |= {f"{name}_f1": scores["f1"] for name, scores in report["slices"].items()}
    return metrics | {"first_sense_f1": report["first_sense_f1"] or 0.0}
