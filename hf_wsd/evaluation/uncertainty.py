"""How far a figure can be trusted, and how far a model's `score` can."""

from collections.abc import Sequence
from typing import Any

import numpy as np

_RESAMPLES = 2000
_BINS = 10
_THRESHOLDS = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


def ratio_interval(parts: Sequence[tuple[float, float]]) -> list[float]:
    """Return the 95% bootstrap interval of the sum of the first numbers over the sum of the second. It repeats."""
    kinds, counts = np.unique(np.array(parts, dtype=float), axis=0, return_counts=True)
    sums = np.random.default_rng(0).multinomial(len(parts), counts / len(parts), _RESAMPLES) @ kinds
    return np.quantile(sums[:, 0] / sums[:, 1], [0.025, 0.975]).tolist()


def calibration(answers: Sequence[tuple[float, bool]], targets: int) -> dict[str, Any]:
    """Compare each answer's score with whether it was right.

    `error` is the expected calibration error over ten equal bins. `thresholds` gives, for the answers at or above each
    score, their `precision` and their `coverage` of all the targets.
    """
    scores, right = np.array(answers, dtype=float).T
    bins = np.minimum((scores * _BINS).astype(int), _BINS - 1)
    return {
        "error": float(np.abs(np.bincount(bins, right - scores)).sum() / len(scores)),
        "thresholds": [
            {"score": threshold, "coverage": len(kept) / targets, "precision": float(kept.mean())}
            for threshold in _THRESHOLDS
            if len(kept := right[scores >= threshold])
        ],
    }
