"""How far a figure can be trusted, and how far a model's `score` can."""

from collections.abc import Sequence
from typing import Any

import numpy as np

_RESAMPLES = 2000
_PERMUTATIONS = 10_000
_ENDS = (0.025, 0.975)
_BINS = 10
_THRESHOLDS = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


def ratio_interval(terms: Sequence[tuple[float, float]]) -> list[float]:
    """Return the 95% bootstrap interval of sum(numerators) / sum(denominators), with a fixed seed."""
    sums = _resampled(*np.unique(np.array(terms, dtype=float), axis=0, return_counts=True))
    return np.quantile(sums[:, 0] / sums[:, 1], _ENDS).tolist()


def paired_test(terms: Sequence[Sequence[float]]) -> dict[str, Any]:
    """Compare two ratios of sums. Each target's row has a system's numerator and denominator, then its rival's.

    `interval` is the difference's 95% paired bootstrap interval. `p_value` is two-sided: how often the difference is as
    large when each target's two results are swapped at random. Both use a fixed seed.
    """
    kinds, counts = np.unique(np.array(terms, dtype=float), axis=0, return_counts=True)

    def difference(sums: Any) -> Any:
        return sums[..., 0] / sums[..., 1] - sums[..., 2] / sums[..., 3]

    whole = counts @ kinds
    swapped = np.random.default_rng(0).binomial(counts, 0.5, (_PERMUTATIONS, len(counts)))
    by_chance = difference((counts - swapped) @ kinds + swapped @ np.roll(kinds, 2, axis=1))
    as_large = int((np.abs(by_chance) >= abs(difference(whole)) - 1e-12).sum())
    return {
        "rival_f1": float(whole[2] / whole[3]),
        "difference": float(difference(whole)),
        "interval": np.quantile(difference(_resampled(kinds, counts)), _ENDS).tolist(),
        "p_value": (as_large + 1) / (_PERMUTATIONS + 1),
    }


def _resampled(kinds: Any, counts: Any) -> Any:
    """Return the column sums of each resample, of rows that occur `counts` times."""
    return np.random.default_rng(0).multinomial(counts.sum(), counts / counts.sum(), _RESAMPLES) @ kinds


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
