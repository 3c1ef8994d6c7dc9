"""Score a file of predicted keys against a file of gold keys."""

import argparse

from ..evaluation import score_files
from .reports import add_report_options, print_report, report_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gold", metavar="GOLD.key.txt")
    parser.add_argument("predicted", metavar="PREDICTED.key.txt")
    add_report_options(parser)


def run(args: argparse.Namespace) -> None:
    print_report(score_files(args.gold, args.predicted, **report_options(args)), args.json)
