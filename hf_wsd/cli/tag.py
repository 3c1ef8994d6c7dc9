"""Give the words of a text their senses."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from ..corpora import Record, parse_record
from ..corpora.loading import read_inputs
from ..errors import WSDError
from ..files import replacing
from .model_options import add_model_options, load_pipeline
from .output import WRITERS

_FORMAT_BY_SUFFIX = {".jsonl": "jsonl", ".json": "jsonl", ".key": "key"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("text", nargs="?", help="the text to tag")
    source.add_argument("--input", metavar="FILE", help="text, JSON Lines or a Raganato .data.xml; - is standard input")
    parser.add_argument("--lines", action="store_true", help="never join the lines of a text file")
    parser.add_argument("--output", metavar="FILE", help="default: standard output")
    parser.add_argument("--format", choices=WRITERS, help="default: what the name of --output says, or table")
    parser.add_argument("--top-k", type=int, metavar="K", help="also give the K best candidates")
    add_model_options(parser)


def run(args: argparse.Namespace) -> None:
    inputs: list[tuple[dict[str, Any], Record]]
    if args.text == "-":
        args.input = "-"
    if args.input is None:
        inputs = [({"text": args.text}, parse_record(args.text))]
    else:
        inputs = list(read_inputs(args.input, join_lines=not args.lines))
    records = [record for _, record in inputs]
    output = None if args.output in (None, "-") else Path(args.output)
    if output and output.exists() and args.input not in (None, "-") and output.samefile(args.input):
        raise WSDError(f"--output {output} is the input file. Choose another name.")
    suffixes = output.suffixes if output else []
    name = args.format or next((_FORMAT_BY_SUFFIX[s] for s in suffixes if s in _FORMAT_BY_SUFFIX), "table")
    if name == "key":
        _check_ids(records)
    with _opened(output) as stream:
        wsd = load_pipeline(args)
        results = wsd.stream(records, top_k=args.top_k, progress=True)
        for (raw, record), own in zip(inputs, results, strict=True):
            WRITERS[name](stream, raw, record, own)


def _check_ids(records: list[Record]) -> None:
    seen = set()
    for record in records:
        if record.targets is None:
            raise WSDError(f"{record.where}: --format key needs targets with ids. For raw text use --format jsonl.")
        for index, target in enumerate(record.targets):
            if target.id is None or len(str(target.id).split()) != 1 or str(target.id) in seen:
                raise WSDError(f'{record.locate(index)}: --format key needs an "id" that is unique and has no spaces.')
            seen.add(str(target.id))


@contextmanager
def _opened(path: Path | None) -> Iterator[TextIO]:
    if path is None:
        yield sys.stdout
    elif path.exists() and not path.is_file():  # A pipe or a device is written to, never replaced.
        with path.open("w", encoding="utf-8") as stream:
            yield stream
    elif not path.resolve().parent.is_dir():
        raise WSDError(f"--output {path}: the folder {path.parent} does not exist.")
    else:
        with replacing(path) as temporary, temporary.open("w", encoding="utf-8") as stream:
            yield stream
