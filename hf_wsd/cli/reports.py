"""The options and the output that `evaluate` and `score` share."""

import argparse
import json
import sys
from typing import Any

from rich.table import Column

from ..corpora import count_senses, load_corpus
from ..evaluation.report import slice_title
from ..output.terminal import percent, print_table

_TITLES = {"precision": "precision", "recall": "recall", "f1": "F1", "macro_f1": "macro F1"}
_TITLES["first_sense_f1"] = "first sense F1"


def add_report_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--trained-on", metavar="CORPUS", help="semcor or a file: also score the senses that it has rarely or never"
    )
    parser.add_argument("--intervals", action="store_true", help="add 95%% bootstrap intervals")
    parser.add_argument("--json", action="store_true", help="print fractions as JSON")


def report_options(args: argparse.Namespace) -> dict[str, Any]:
    """Return the arguments of `build_report`."""
    seen = None if args.trained_on is None else count_senses(load_corpus(args.trained_on))
    return {"seen": seen, "intervals": args.intervals}


def print_report(report: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(report, indent=2))
        return
    slices = [(slice_title(name), scores) for name, scores in report["slices"].items()]
    subsets = [*report["sets"].items(), *report["pos"].items(), *slices, ("ALL", report)]
    print_table(
        sys.stdout,
        [Column(""), *(Column(title, justify="right") for title in ("targets", *_TITLES.values()))],
        ([name, scores["targets"], *(_figure(scores, field) for field in _TITLES)] for name, scores in subsets),
    )
    if "comparison" in report:
        print()
        print_table(
            sys.stdout,
            [Column(""), *(Column(title, justify="right") for title in ("F1", "rival's F1", "difference", "p"))],
            ([name, percent(scores["f1"]), *_comparison(scores["comparison"])] for name, scores in subsets),
        )
    if calibration := report.get("calibration"):
        print(f"\nExpected calibration error: {calibration['error']:.3f}\n")
        print_table(
            sys.stdout,
            [Column(title, justify="right") for title in ("lowest score", "coverage", "precision")],
            ([row["score"], percent(row["coverage"]), percent(row["precision"])] for row in calibration["thresholds"]),
        )


def _comparison(pair: dict[str, Any]) -> list[str]:
    return [percent(pair["rival_f1"]), _figure(pair, "difference", "interval"), f"{pair['p_value']:.4f}"]


def _figure(scores: dict[str, Any], field: str, interval_field: str | None = None) -> str:
    interval = scores.get(interval_field or f"{field}_interval")
    return percent(scores[field]) + (f" ({percent(interval[0])} to {percent(interval[1])})" if interval else "")
