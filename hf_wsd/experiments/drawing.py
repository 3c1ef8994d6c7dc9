"""An experiment's figures as files: JSON, Markdown tables and a plot. It needs the `plots` extra."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from ..folders import updating
from ..markup import markdown_text


def save_results(folder: Path, results: dict[str, Any]) -> None:
    with updating(folder) as temporary:
        (temporary / "results.json").write_text(json.dumps(results, indent=2), encoding="utf-8")
        (temporary / "results.md").write_text(tables(results), encoding="utf-8")
        _plot(results).savefig(temporary / "results.png", dpi=120)


def _points(value: float | None, sign: str = "") -> str:
    return "" if value is None else f"{100 * value:{sign}z.1f}"


def _with_interval(value: float, interval: Sequence[float], sign: str = "") -> str:
    return f"{_points(value, sign)} ({_points(interval[0], sign)} to {_points(interval[1], sign)})"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


def tables(results: dict[str, Any]) -> str:
    arms = [(markdown_text(name), arm, row) for name, group in results.items() for arm, row in group["arms"].items()]
    measured = list(dict.fromkeys(name for _, _, row in arms for name in row["correlations"]))
    scores = [
        [
            *(name, arm, f"{row['targets']:,}", _with_interval(row["f1"], row["interval"])),
            *(", ".join(map(_points, row["f1_by_seed"].values())), _points(row["lfs_f1"])),
            *(f"{row['correlations'][kind]:.3f}" if kind in row["correlations"] else "" for kind in measured),
        ]
        for name, arm, row in arms
    ]
    claims = [
        [
            *(markdown_text(name), claim["arm"], claim["against"], _points(claim["claimed"], "+")),
            *(_with_interval(claim["difference"], claim["interval"], "+"), claim["verdict"]),
        ]
        for name, group in results.items()
        for claim in group["claims"]
    ]
    header = ["Data", "Arm", "Targets", "F1", "By seed", "LFS", *(f"Correlation, {name}" for name in measured)]
    second = _table(["Data", "Arm", "Against", "Claimed", "Measured", "Verdict"], claims)
    return _table(header, scores) + (f"\n{second}" if claims else "")


def _plot(results: dict[str, Any]) -> Figure:
    arms = list(dict.fromkeys(arm for group in results.values() for arm in group["arms"]))
    figure = Figure((max(6, 2 + 2.2 * len(results)), 1.6 + 0.4 * len(arms)), layout="constrained")
    panels = figure.subplots(1, len(results), sharey=True, squeeze=False)[0]
    for axes, (name, group) in zip(panels, results.items(), strict=True):
        for arm, summary in group["arms"].items():
            row, seeds = arms.index(arm), [100 * f1 for f1 in summary["f1_by_seed"].values()]
            axes.plot([100 * end for end in summary["interval"]], [row, row], color="#1769c4")
            axes.plot(100 * summary["f1"], row, "o", color="#1769c4")
            axes.plot(seeds, [row] * len(seeds), "|", color="#444", markersize=12)
        axes.set_title(name, fontsize=10, parse_math=False)
        axes.set_yticks(range(len(arms)), arms)
        axes.set_ylim(len(arms) - 0.5, -0.5)
        axes.grid(axis="x", alpha=0.3)
    figure.supxlabel("F1, with its 95% interval and a tick for each seed", fontsize=10)
    return figure
