"""Score a model on annotated data, beside the first-sense baseline."""

import argparse

from ..evaluation import evaluate_files, load_test_sets
from .model_options import add_model_options, load_pipeline
from .terminal import print_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        nargs="+",
        required=True,
        metavar="PATH",
        help=".data.xml, JSON Lines or CSV files, or folders of XML",
    )
    parser.add_argument(
        "--raw-text",
        action="store_true",
        help="hide the targets and give one sentence at a time; spans must match",
    )
    parser.add_argument("--json", action="store_true", help="print fractions as JSON")
    add_model_options(parser)


def run(args: argparse.Namespace) -> None:
    corpora = load_test_sets(args.data, args.raw_text)
    print_report(evaluate_files(load_pipeline(args).predictor, corpora, args.raw_text, progress=True), args.json)
