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
from ..inference.page import SHOWN_SENSES
from .formats import WRITERS
from .model_options import add_model_options, load_pipeline

_FORMAT_BY_SUFFIX = {".json": "jsonl", ".htm": "html"} | {f".{name}": name for name in WRITERS}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("text", nargs="?", help="the text to tag")
    source.add_argument("--input", metavar="FILE", help="text, JSON Lines, CSV or Raganato XML; - is standard input")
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
    for option in ("input", "inventory"):
        source = getattr(args, option)
        if output and output.exists() and source and Path(source).exists() and output.samefile(source):
            raise WSDError(f"--output {output} is the {option} file. Choose another name.")
    suffixes = [suffix.lower() for suffix in reversed(output.suffixes)] if output else []
    name = args.format or next((_FORMAT_BY_SUFFIX[s] for s in suffixes if s in _FORMAT_BY_SUFFIX), "table")
    top_k = SHOWN_SENSES if name == "html" and args.top_k is None else args.top_k
    # Excel reads a table as UTF-8 only if it starts with a byte-order mark.
    with _opened(output, "utf-8-sig" if name in ("csv", "tsv") else "utf-8") as stream:
        WRITERS[name](stream, inputs, load_pipeline(args).stream(records, top_k=top_k, progress=True))


@contextmanager
def _opened(path: Path | None, encoding: str) -> Iterator[TextIO]:
    if path is None:
        yield sys.stdout
    elif path.exists() and not path.is_file():  # A pipe or a device is written to, never replaced.
        with path.open("w", encoding=encoding) as stream:
            yield stream
    elif not path.resolve().parent.is_dir():
        raise WSDError(f"--output {path}: the folder {path.parent} does not exist.")
    else:
        with replacing(path) as temporary, temporary.open("w", encoding=encoding) as stream:
            yield stream
