"""An experiment's figures, from its runs' outcomes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..evaluation.uncertainty import paired_test, ratio_interval
from .plan import Claim, Run
from .running import Outcome


def summarize(outcomes: Mapping[Run, Mapping[str, Outcome]], claims: Sequence[Claim]) -> dict[str, Any]:
    """Return the `arms` and `claims` of each test set and K, as fractions.

    A target counts by its mean over the seeds, and the intervals resample targets. A claim uses the seeds that both of
    its arms have finished.
    """
    groups: dict[str, dict[str, dict[int, Outcome]]] = {}
    for run, by_set in outcomes.items():
        for name, outcome in by_set.items():
            group = groups.setdefault(name if run.k is None else f"{name}, K = {run.k}", {})
            group.setdefault(run.arm, {})[run.seed] = outcome
    return {
        name: {
            "arms": {arm: _arm(seeds) for arm, seeds in arms.items()},
            "claims": [
                _claim(claim, arms[claim.arm], arms[claim.against]) for claim in claims if set(claim[:2]) <= set(arms)
            ],
        }
        for name, arms in groups.items()
    }


def _f1(parts: Any) -> float:
    return float(parts[:, 0].sum() / parts[:, 1].sum())


def _arm(seeds: Mapping[int, Outcome]) -> dict[str, Any]:
    runs = list(seeds.values())
    parts, lfs = np.array([run["parts"] for run in runs], dtype=float), np.array(runs[0]["lfs"])
    mean = parts.mean(0)
    return {
        "targets": len(mean),
        "f1": _f1(mean),
        "interval": ratio_interval(mean.tolist()),
        "f1_by_seed": dict(zip(seeds, map(_f1, parts), strict=True)),
        "lfs_f1": _f1(mean[lfs]) if lfs.any() else None,
        "correlations": {
            name: float(np.mean([run["correlations"][name] for run in runs]))
            for name in runs[0].get("correlations", ())
        },
    }


def _claim(claim: Claim, ours: Mapping[int, Outcome], rival: Mapping[int, Outcome]) -> dict[str, Any]:
    seeds = [seed for seed in ours if seed in rival]
    terms = np.hstack([np.mean([arm[seed]["parts"] for seed in seeds], 0) for arm in (ours, rival)])
    test = paired_test(terms.tolist())
    claimed = None if claim.gain is None else claim.gain / 100
    fields = {"arm": claim.arm, "against": claim.against, "claimed": claimed}
    return fields | test | {"verdict": verdict(test["interval"][0], test["interval"][1], claimed)}


def verdict(low: float, high: float, claimed: float | None) -> str:
    """Say what a difference's interval shows."""
    if high < 0:
        return "worse"
    if claimed is not None and high - low > claimed:
        return ("better, but " if low > 0 else "") + "this scale cannot decide the claim"
    if low > 0:
        return "better, by less than claimed" if claimed is not None and high < claimed else "better"
    return "no difference shown" if claimed is None else "no gain of the claimed size"
