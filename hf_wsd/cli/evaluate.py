"""Score a model on annotated data, beside the first-sense baseline."""

import argparse

from ..evaluation import evaluate_files, load_test_sets
from .model_options import add_model_options, load_pipeline
from .reports import add_report_options, print_report, report_options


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
    add_report_options(parser)
    add_model_options(parser)


def run(args: argparse.Namespace) -> None:
    corpora, options = load_test_sets(args.data, args.raw_text), report_options(args)
    print_report(evaluate_files(load_pipeline(args).predictor, corpora, args.raw_text, True, **options), args.json)
