"""Score a file of predicted keys against a file of gold keys."""

import argparse

from ..evaluation import score_files
from .terminal import print_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gold", metavar="GOLD.key.txt")
    parser.add_argument("predicted", metavar="PREDICTED.key.txt")
    parser.add_argument("--json", action="store_true", help="print fractions as JSON")


def run(args: argparse.Namespace) -> None:
    print_report(score_files(args.gold, args.predicted), args.json)
