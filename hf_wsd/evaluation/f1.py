"""Micro and macro F1, as the standard benchmarks define them."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from .uncertainty import paired_test, ratio_interval


def score(pairs: Iterable[tuple[Collection[str], Collection[str]]], intervals: bool = False) -> dict[str, Any]:
    """Score the `(gold, answers)` of each target. The results are fractions.

    Micro scores (Raganato et al. 2017): an answer is right if it is any of the gold senses, and k answers
    to one target count 1/k each. Precision is over answered targets, recall over all.

    Macro F1 (Maru et al. 2022) is the mean F1 of the senses that occur as gold. A right answer is a true
    positive for each of the target's gold senses; a wrong one is a false positive for itself and a false
    negative for each of them.

    With `intervals`, `f1_interval` resamples the targets and `macro_f1_interval` the senses.

    >>> score([(["a"], ["a"]), (["b"], [])])
    {'precision': 1.0, 'recall': 0.5, 'f1': 0.6666666666666666, 'macro_f1': 0.5, 'targets': 2}
    """
    outcomes: list[tuple[float, bool]] = []
    hits: dict[str, float] = defaultdict(float)
    misses: dict[str, float] = defaultdict(float)  # False positives and false negatives alike.
    for gold, answers in pairs:
        gold, answers = dict.fromkeys(gold), dict.fromkeys(answers)
        share = _share(gold, answers)
        outcomes.append((share, bool(answers)))
        for sense in gold:
            hits[sense] += share
            misses[sense] += 1 - share
        for answer in answers:
            if answer not in gold:
                misses[answer] += 1 / len(answers)
    right, answered = sum(share for share, _ in outcomes), sum(given for _, given in outcomes)
    by_sense = [2 * hit / (2 * hit + misses[sense]) for sense, hit in hits.items()]
    scores: dict[str, Any] = {
        "precision": right / max(answered, 1),
        "recall": right / max(len(outcomes), 1),
        "f1": 2 * right / max(answered + len(outcomes), 1),
        "macro_f1": sum(by_sense) / max(len(by_sense), 1),
        "targets": len(outcomes),
    }
    if intervals and by_sense:
        scores["f1_interval"] = ratio_interval([(2 * share, 1 + given) for share, given in outcomes])
        scores["macro_f1_interval"] = ratio_interval([(f1, 1) for f1 in by_sense])
    return scores


def f1_terms(gold: Collection[str], answers: Collection[str]) -> tuple[float, float]:
    """Return what a target adds to micro F1's numerator and to its denominator."""
    return 2 * _share(gold, set(answers)), 1 + bool(answers)


def compare(targets: Iterable[tuple[Collection[str], Collection[str], Collection[str]]]) -> dict[str, Any]:
    """Compare two systems' micro F1, from each target's `(gold, answers, the rival's answers)`."""
    return paired_test([(*f1_terms(gold, answers), *f1_terms(gold, rival)) for gold, answers, rival in targets])


def _share(gold: Collection[str], answers: Collection[str]) -> float:
    return sum(answer in gold for answer in answers) / max(len(answers), 1)
