"""Scores by test set, part of speech and sense rank, each beside the first-sense baseline."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..inventory import PARTS_OF_SPEECH, SenseInventory
from .scorer import score

_ID_WITH_SET = re.compile(r"(.+)\.d\d+\.s\d+\.t\d+")


@dataclass(frozen=True, slots=True)
class Instance:
    """A scored target. Its first candidate, and the probability that its gold senses got, may be unknown."""

    gold: tuple[str, ...]
    answers: tuple[str, ...]
    pos: str | None = None
    first_sense: str | None = None
    test_set: str | None = None
    gold_probability: float | None = None

    @classmethod
    def from_keys(
        cls,
        gold: Sequence[str],
        answers: Sequence[str],
        inventory: SenseInventory,
        test_set: str | None = None,
    ) -> "Instance":
        """Take the part of speech and the first sense from the first gold key that the inventory has."""
        sense = next((inventory[key] for key in gold if key in inventory), None)
        if sense is None:
            return cls(tuple(gold), tuple(answers), test_set=test_set)
        return cls(tuple(gold), tuple(answers), sense.pos, inventory.senses(sense.lemma, sense.pos)[0].key, test_set)


def set_named_in(target_id: object) -> str | None:
    """Return the test set of an id from a joined file, such as `senseval2.d000.s000.t000` in ALL."""
    match = _ID_WITH_SET.fullmatch(str(target_id))
    return match[1] if match else None


def build_report(instances: Sequence[Instance]) -> dict[str, Any]:
    """Return the scores of all instances, and the same under `sets`, `pos` and `slices` for parts of them.

    Each holds `precision`, `recall`, `f1`, `macro_f1`, `targets` and `first_sense_f1`. The slice `mfs` is
    the targets whose first sense is gold, and `lfs` is the rest. Parts with no targets are left out.
    """
    sets = dict.fromkeys(instance.test_set for instance in instances if instance.test_set)
    ranked = [instance for instance in instances if instance.first_sense]
    parts = {
        "sets": {name: [instance for instance in instances if instance.test_set == name] for name in sets},
        "pos": {pos: [instance for instance in instances if instance.pos == pos] for pos in PARTS_OF_SPEECH},
        "slices": {
            "mfs": [instance for instance in ranked if instance.first_sense in instance.gold],
            "lfs": [instance for instance in ranked if instance.first_sense not in instance.gold],
        },
    }
    return _scores(instances) | {
        kind: {name: _scores(members) for name, members in groups.items() if members} for kind, groups in parts.items()
    }


def _scores(instances: Sequence[Instance]) -> dict[str, Any]:
    baseline = [(instance.gold, [instance.first_sense] if instance.first_sense else []) for instance in instances]
    known = any(answers for _, answers in baseline)
    scores = score((instance.gold, instance.answers) for instance in instances)
    return scores | {"first_sense_f1": score(baseline)["f1"] if known else None}


def main_metrics(report: dict[str, Any]) -> dict[str, float]:
    """Return a report's overall figures, flat."""
    metrics = {name: report[name] for name in ("f1", "precision", "recall", "macro_f1")}
    metrics |= {f"{name}_f1": scores["f1"] for name, scores in report["slices"].items()}
    return metrics | {"first_sense_f1": report["first_sense_f1"] or 0.0}
