"""Micro and macro F1, as the standard benchmarks define them."""

from collections import defaultdict
from collections.abc import Collection, Iterable


def score(pairs: Iterable[tuple[Collection[str], Collection[str]]]) -> dict[str, float]:
    """Score the `(gold, answers)` of each target. The results are fractions.

    Micro scores (Raganato et al. 2017): an answer is right if it is any of the gold senses, and k answers
    to one target count 1/k each. Precision is over answered targets, recall over all.

    Macro F1 (Maru et al. 2022) is the mean F1 of the senses that occur as gold. A right answer is a true
    positive for each of the target's gold senses; a wrong one is a false positive for itself and a false
    negative for each of them.

    >>> score([(["a"], ["a"]), (["b"], [])])
    {'precision': 1.0, 'recall': 0.5, 'f1': 0.6666666666666666, 'macro_f1': 0.5, 'targets': 2}
    """
    targets = answered = 0
    right = 0.0
    hits: dict[str, float] = defaultdict(float)
    misses: dict[str, float] = defaultdict(float)  # False positives and false negatives alike.
    for gold, answers in pairs:
        gold, answers = dict.fromkeys(gold), dict.fromkeys(answers)
        share = sum(answer in gold for answer in answers) / max(len(answers), 1)
        targets += 1
        answered += bool(answers)
        right += share
        for sense in gold:
            hits[sense] += share
            misses[sense] += 1 - share
        for answer in answers:
            if answer not in gold:
                misses[answer] += 1 / len(answers)
    return {
        "precision": right / max(answered, 1),
        "recall": right / max(targets, 1),
        "f1": 2 * right / max(answered + targets, 1),
        "macro_f1": sum(2 * hit / (2 * hit + misses[sense]) for sense, hit in hits.items()) / max(len(hits), 1),
        "targets": targets,
    }
