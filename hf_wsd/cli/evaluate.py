"""Score a model or a key file on annotated data, beside the first-sense baseline or a rival."""

import argparse
import functools
from pathlib import Path
from typing import Any

from ..errors import WSDError
from ..evaluation import Instance, build_report, instances_by_set, key_instances, load_test_sets, predict_instances
from ..evaluation.report import with_rival
from ..evaluation.report_page import save_report
from ..inference.loading import load_inventory
from ..inventory import SenseInventory
from .model_options import add_model_options, load_pipeline
from .reports import add_report_options, print_report, report_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        nargs="+",
        required=True,
        metavar="PATH",
        help=".data.xml, JSON Lines, CSV or OMW .tab files, or folders of XML",
    )
    parser.add_argument(
        "--raw-text", action="store_true", help="hide the targets and give one sentence at a time; spans must match"
    )
    parser.add_argument("--keys", metavar="FILE", help="score these answers in place of a model's")
    parser.add_argument("--compare", metavar="RIVAL", help="another model or key file, for a paired significance test")
    parser.add_argument("--report", type=Path, metavar="FILE.html", help="also write a page of scores and errors")
    add_report_options(parser)
    add_model_options(parser)


def run(args: argparse.Namespace) -> None:
    rival_keys = args.compare if args.compare and _is_key_file(args.compare) else None
    if args.keys and args.model:
        raise WSDError("Give --keys or --model. To score both, name one of them with --compare.")
    if args.report and (args.report.suffix.lower() not in (".html", ".htm") or not args.report.parent.is_dir()):
        raise WSDError(f"{args.report}: --report needs a name that ends in .html, in a folder that exists.")
    corpora, options = load_test_sets(args.data, args.raw_text), report_options(args)
    if (args.keys or rival_keys) and len(corpora) > 1:
        raise WSDError("Ids repeat between test sets, so a key file goes with one file of --data.")
    options["intervals"] |= args.report is not None

    instances, inventory = _answers(args, corpora, args.model, args.keys, None)
    names = [args.keys or args.model or "default"]
    if args.compare:
        instances = with_rival(instances, _answers(args, corpora, args.compare, rival_keys, inventory)[0])
        names.append(args.compare)
    report = build_report(instances, **options)
    print_report(report, args.json)
    if args.report:  # A page is passed on, so it names no folders of its author's.
        short = [Path(name).name if Path(name).exists() else name for name in names]
        save_report(args.report, report, instances, short if len(set(short)) == len(names) else names)


def _answers(
    args: argparse.Namespace,
    corpora: dict[Path, Any],
    model: str | None,
    keys: str | None,
    inventory: SenseInventory | None,
) -> tuple[list[Instance], SenseInventory]:
    """Return one system's instances and its inventory. A key file takes `inventory`, if there is one."""
    if keys:
        inventory = inventory or load_inventory(args.inventory, args.with_wordnet, args.glosses)
        inventory = inventory or SenseInventory.wordnet()
        answer = functools.partial(key_instances, keys, inventory)
    else:
        predictor = load_pipeline(argparse.Namespace(**vars(args) | {"model": model})).predictor
        inventory = predictor.processor.inventory
        answer = functools.partial(predict_instances, predictor, raw_text=args.raw_text, progress=True)
    return instances_by_set({file: answer(corpus) for file, corpus in corpora.items()}), inventory


def _is_key_file(name: str) -> bool:
    return Path(name).is_file() or Path(name).suffix.lower() in (".txt", ".key")
