"""Give the words of a text their senses."""

import argparse
import itertools
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from tqdm.auto import tqdm

from .. import __version__
from ..corpora import parse_record
from ..corpora.loading import read_inputs
from ..devices import is_launched
from ..errors import WSDError
from ..files import exclusive, remove_abandoned, replacing
from ..inference import Predictor
from ..inference.predictor import chunks, progress_bar
from ..inference.results import as_result
from ..output.formats import WRITERS, checked_for
from ..output.jobs import Input, Job, Row
from ..output.page import SHOWN_SENSES
from .launching import processes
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
    if args.text == "-":
        args.input = "-"
    output = None if args.output in (None, "-") else Path(args.output)
    name = _format(args, output)
    top_k = SHOWN_SENSES if name == "html" and args.top_k is None else args.top_k
    is_file = output is not None and (output.is_file() or not output.exists())  # A pipe or device is never replaced.
    _check(args, output, name, is_file)
    inputs: Iterable[Input]
    if args.input is None:
        inputs = [({"text": args.text}, parse_record(args.text))]
    else:
        inputs = read_inputs(args.input, join_lines=not args.lines)
    parts = chunks(checked_for(name, inputs), lambda pair: pair[1])
    parts = itertools.chain(list(itertools.islice(parts, 1)), parts)  # A bad start is refused before the model loads.
    # Excel reads a table as UTF-8 only if it starts with a byte-order mark.
    encoding = "utf-8-sig" if name in ("csv", "tsv") else "utf-8"
    if output is None or not is_file:
        predictor = load_pipeline(args).predictor
        with (
            nullcontext(sys.stdout) if output is None else output.open("w", encoding=encoding) as stream,
            progress_bar(None, True) as bar,
        ):
            WRITERS[name](stream, (row for part in parts for row in tag_part(predictor, part, top_k, bar)))
        return

    with processes(args) as state, _alone(output) if state.is_main_process else nullcontext():
        state.wait_for_everyone()
        predictor = load_pipeline(args).predictor
        bar, folder = progress_bar(None, state.is_main_process), output.with_name(output.name + ".parts")
        job = Job(
            folder, f"{__version__} {predictor.identity()} {top_k}", lambda part: tag_part(predictor, part, top_k, bar)
        )
        try:
            with bar:
                job.run(parts, state.process_index, state.num_processes)
            state.wait_for_everyone()
            if state.is_main_process:
                with replacing(output) as temporary, temporary.open("w", encoding=encoding) as stream:
                    WRITERS[name](stream, job)
                job.remove()
        except (WSDError, OSError) as error:
            if not job.folder.is_dir():
                raise
            raise WSDError(
                f"{error} What is tagged so far is in {job.folder}. Run the same command to go on."
            ) from error


def tag_part(predictor: Predictor, inputs: list[Input], top_k: int | None, bar: tqdm) -> list[Row]:
    tagged = zip(inputs, predictor.predict_chunk([record for _, record in inputs], bar), strict=True)
    return [
        (raw | {"text": record.text}, [as_result(record, prediction, top_k) for prediction in predictions])
        for (raw, record), predictions in tagged
    ]


@contextmanager
def _alone(output: Path) -> Iterator[None]:
    lock_file = output.resolve().with_name(f".{output.resolve().name}.lock")
    with exclusive(lock_file, f"Another job is writing {output}. Wait for it, or choose another --output."):
        remove_abandoned(output)
        yield


def _format(args: argparse.Namespace, output: Path | None) -> str:
    suffixes = [suffix.lower() for suffix in reversed(output.suffixes)] if output else []
    return args.format or next((_FORMAT_BY_SUFFIX[s] for s in suffixes if s in _FORMAT_BY_SUFFIX), "table")


def _check(args: argparse.Namespace, output: Path | None, name: str, is_file: bool) -> None:
    for option in ("input", "inventory"):
        source = getattr(args, option)
        if output and output.exists() and source and Path(source).exists() and output.samefile(source):
            raise WSDError(f"--output {output} is the {option} file. Choose another name.")
    if output and not output.resolve().parent.is_dir():
        raise WSDError(f"--output {output}: the folder {output.parent} does not exist.")
    if args.top_k is not None and args.top_k < 1:
        raise WSDError(f"--top-k must be a whole number above 0, not {args.top_k}.")
    if name == "parquet" and not is_file:
        raise WSDError("Parquet needs a file. Give --output FILE.parquet.")
    if is_launched() and (args.input == "-" or not is_file):
        raise WSDError("Several processes need files to share. Give --input FILE and --output FILE.")
