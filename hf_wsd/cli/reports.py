"""The options and the output that `evaluate` and `score` share."""

import argparse
import json
import sys
from typing import Any

from rich.table import Column

from ..corpora import load_corpus
from ..evaluation import count_senses
from .terminal import percent, print_table

_TITLES = {"precision": "precision", "recall": "recall", "f1": "F1", "macro_f1": "macro F1"}
_TITLES["first_sense_f1"] = "first sense F1"
_SLICE_TITLES = {"mfs": "MFS", "lfs": "LFS"}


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
    slices = [(_SLICE_TITLES.get(name, name.replace("_", " ")), scores) for name, scores in report["slices"].items()]
    parts = [*report["sets"].items(), *report["pos"].items(), *slices, ("ALL", report)]
    print_table(
        sys.stdout,
        [Column(""), *(Column(title, justify="right") for title in ("targets", *_TITLES.values()))],
        ([name, scores["targets"], *(_figure(scores, field) for field in _TITLES)] for name, scores in parts),
    )
    if calibration := report.get("calibration"):
        print(f"\nExpected calibration error: {calibration['error']:.3f}\n")
        print_table(
            sys.stdout,
            [Column(title, justify="right") for title in ("lowest score", "coverage", "precision")],
            ([row["score"], percent(row["coverage"]), percent(row["precision"])] for row in calibration["thresholds"]),
        )


def _figure(scores: dict[str, Any], field: str) -> str:
    interval = scores.get(f"{field}_interval")
    return percent(scores[field]) + (f" ({percent(interval[0])} to {percent(interval[1])})" if interval else "")
