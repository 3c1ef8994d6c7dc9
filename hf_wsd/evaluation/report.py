"""Scores by test set, part of speech and sense frequency, each beside the first-sense baseline."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..corpora.records import parse_records
from ..inventory import PARTS_OF_SPEECH, SenseInventory
from .scorer import score
from .uncertainty import calibration

_ID_WITH_SET = re.compile(r"(.+)\.d\d+\.s\d+\.t\d+")
#: A sense is rare if the training data has it, at most this often.
_RARE = 5


@dataclass(frozen=True, slots=True)
class Instance:
    """A scored target. Its candidates, its answer's score and the probability of its gold senses may be unknown."""

    gold: tuple[str, ...]
    answers: tuple[str, ...]
    pos: str | None = None
    candidates: tuple[str, ...] = ()
    test_set: str | None = None
    gold_probability: float | None = None
    score: float | None = None

    @property
    def first_sense(self) -> str | None:
        return self.candidates[0] if self.candidates else None

    @classmethod
    def from_keys(
        cls,
        gold: Sequence[str],
        answers: Sequence[str],
        inventory: SenseInventory,
        test_set: str | None = None,
    ) -> "Instance":
        """Take the part of speech and the candidates from the first gold key that the inventory has."""
        sense = next((inventory[key] for key in gold if key in inventory), None)
        if sense is None:
            return cls(tuple(gold), tuple(answers), test_set=test_set)
        candidates = tuple(rival.key for rival in inventory.senses(sense.lemma, sense.pos))
        return cls(tuple(gold), tuple(answers), sense.pos, candidates, test_set)


def set_named_in(target_id: object) -> str | None:
    """Return the test set of an id from a joined file, such as `senseval2.d000.s000.t000` in ALL."""
    match = _ID_WITH_SET.fullmatch(str(target_id))
    return match[1] if match else None


def count_senses(corpus: Iterable[Any]) -> Counter[str]:
    """Return how often each sense is gold."""
    return Counter(key for record in parse_records(corpus) for target in record.targets or () for key in target.gold)


def build_report(
    instances: Sequence[Instance], seen: Mapping[str, int] | None = None, intervals: bool = False
) -> dict[str, Any]:
    """Return the scores of all instances, and the same under `sets`, `pos` and `slices` for parts of them.

    Each holds `precision`, `recall`, `f1`, `macro_f1`, `targets` and `first_sense_f1`. The slice `mfs` is
    the targets whose first sense is gold, and `lfs` is the rest. Parts with no targets are left out.
    Where answers have scores there is also `calibration`.

    Args:
        seen: `count_senses` of the training data. It adds the slices `rare_sense`, `unseen_sense` and `unseen_lemma`.
        intervals: Add 95% bootstrap intervals.
    """
    sets = dict.fromkeys(instance.test_set for instance in instances if instance.test_set)
    parts = {
        "sets": {name: [instance for instance in instances if instance.test_set == name] for name in sets},
        "pos": {pos: [instance for instance in instances if instance.pos == pos] for pos in PARTS_OF_SPEECH},
        "slices": _slices([instance for instance in instances if instance.candidates], seen),
    }
    report = _scores(instances, intervals) | {
        kind: {name: _scores(members, intervals) for name, members in groups.items() if members}
        for kind, groups in parts.items()
    }
    if answers := [(own.score, own.answers[0] in own.gold) for own in instances if own.score is not None]:
        report["calibration"] = calibration(answers, len(instances))
    return report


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
        "unseen_lemma": [own for own in instances if len(own.candidates) > 1 and not count(own.candidates)],
    }


def _scores(instances: Sequence[Instance], intervals: bool) -> dict[str, Any]:
    baseline = [(instance.gold, instance.candidates[:1]) for instance in instances]
    known = any(answers for _, answers in baseline)
    scores = score(((instance.gold, instance.answers) for instance in instances), intervals)
    return scores | {"first_sense_f1": score(baseline)["f1"] if known else None}


def main_metrics(report: dict[str, Any]) -> dict[str, float]:
    """Return a report's overall figures, flat."""
    metrics = {name: report[name] for name in ("f1", "precision", "recall", "macro_f1")}
    metrics |= {f"{name}_f1": scores["f1"] for name, scores in report["slices"].items()}
    return metrics | {"first_sense_f1": report["first_sense_f1"] or 0.0}
