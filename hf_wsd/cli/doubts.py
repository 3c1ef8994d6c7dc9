"""Write a sheet of the targets that are most worth labelling. Once it is filled in, it is training data."""

import argparse
import sys
from pathlib import Path

from ..corpora.loading import read_inputs
from ..corpora.sheets import COLUMNS
from ..errors import WSDError
from ..files import replacing
from ..inference.doubts import doubt_rows
from ..output.formats import write_sheet
from ..tables import TABLE_SUFFIXES
from .model_options import add_model_options, load_pipeline


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--input", required=True, metavar="FILE", help="anything that `tag` reads")
    parser.add_argument("--lines", action="store_true", help="never join the lines of a text file")
    parser.add_argument("--output", required=True, type=Path, metavar="SHEET.csv")
    parser.add_argument(
        "--count", type=int, default=300, metavar="N", help="the most targets that the model is unsure of"
    )
    parser.add_argument(
        "--unfit", type=int, default=0, metavar="N", help="add N names, expressions and words with only one sense"
    )
    add_model_options(parser)


def run(args: argparse.Namespace) -> None:
    output: Path = args.output
    if output.suffix.lower() not in TABLE_SUFFIXES or not output.resolve().parent.is_dir():
        raise WSDError(f"--output {output} needs a name that ends in .csv or .tsv, in a folder that exists.")
    if output.exists():
        raise WSDError(f"{output} exists, and may hold someone's answers. Choose another --output.")
    if min(args.count, args.unfit) < 0:
        raise WSDError("--count and --unfit must be 0 or more.")
    records = [record for _, record in read_inputs(args.input, join_lines=not args.lines)]
    rows = doubt_rows(load_pipeline(args).predictor.predict(records, progress=True), args.count, args.unfit)
    if not rows:
        raise WSDError(f"{args.input} has no unlabelled target that the model is unsure of.")
    with replacing(output) as temporary, temporary.open("w", encoding="utf-8-sig", newline="") as stream:
        write_sheet(stream, COLUMNS, rows, "\t" if output.suffix.lower() == ".tsv" else ",")
    print(
        f"{output}: {len(rows):,} targets. In `sense`, write a candidate's number, or 0 if none fits.", file=sys.stderr
    )
