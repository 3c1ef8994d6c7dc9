"""The `hf-wsd` command."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence

from .. import __version__
from ..errors import WSDError
from ..output.terminal import printable
from . import cache, doubts, evaluate, experiment, score, tag, train

_COMMANDS = {
    "tag": tag,
    "doubts": doubts,
    "train": train,
    "evaluate": evaluate,
    "score": score,
    "cache": cache,
    "experiment": experiment,
}


def _tune_process() -> None:
    """Make settings that the library leaves to whoever owns the process."""
    gc.freeze()  # Searching all that torch and transformers have imported for garbage would take a second.
    gc.set_threshold(50_000)  # Tagging makes many objects and no cycles.
    # oneDNN and torch each keep kernels for 1,024 shapes, and batches of every length fill much memory with them.
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "64")


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="hf-wsd", description="Word sense disambiguation.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in _COMMANDS.items():
        module.add_arguments(commands.add_parser(name, help=module.__doc__, description=module.__doc__))
    args, further = parser.parse_known_args(argv)
    if further and "further" not in args:  # A command that takes any option declares this default.
        parser.error(f"unrecognized arguments: {' '.join(further)}")
    args.further = further
    if argv is None:
        _tune_process()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # As the files that it reads are, whatever the locale.
    try:
        _COMMANDS[args.command].run(args)
        sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (WSDError, OSError) as error:
        print(f"hf-wsd: error: {printable(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("hf-wsd: interrupted.", file=sys.stderr)
        return 130
    return 0
