"""Train and compare the arms of an experiment. Run it again to resume."""

import argparse
import contextlib
import importlib.util
import sys
from pathlib import Path

from ..corpora.raganato import set_name
from ..errors import WSDError
from ..evaluation import load_test_sets
from ..inventory import SenseInventory
from ..inventory.omw import OMW_SUFFIX
from ..recipes import EXPERIMENTS, names_in
from .train import parse_overrides


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("plan", help=f"a YAML file, or one of: {', '.join(names_in(EXPERIMENTS))}")
    parser.add_argument("--data", nargs="+", required=True, metavar="PATH", help="the test sets")
    parser.add_argument(
        "--inventories",
        nargs="+",
        metavar="FILE",
        help="one for each test set (default: WordNet, or a .tab file itself)",
    )
    parser.add_argument("--glosses", metavar="FILE", help="for XL-WSD inventories")
    parser.allow_abbrev = False
    parser.set_defaults(further=[])
    parser.epilog = "Any other --setting VALUE replaces the experiment's or, in every arm, the recipe's."


def run(args: argparse.Namespace) -> None:
    if importlib.util.find_spec("matplotlib") is None:
        raise WSDError('Experiments draw plots, so they need matplotlib: pip install -e ".[plots]"')
    from ..experiments.drawing import save_results, tables  # Trainer and matplotlib are slow to import.
    from ..experiments.plan import load_plan
    from ..experiments.results import summarize
    from ..experiments.running import Experiment, TestSet

    plan, corpora = load_plan(args.plan, parse_overrides(args.further)), load_test_sets(args.data)
    if args.inventories and len(args.inventories) != len(corpora):
        raise WSDError(
            f"There are {len(corpora)} test sets and {len(args.inventories)} inventories. Name one for each."
        )
    sources = args.inventories or [file if file.suffix.lower() == OMW_SUFFIX else None for file in corpora]
    names = list(map(set_name, corpora))
    test_sets = [
        TestSet(
            name if names.count(name) == 1 else str(file),
            corpus,
            SenseInventory.load(source, args.glosses) if source else SenseInventory.wordnet(),
        )
        for name, (file, corpus), source in zip(names, corpora.items(), sources, strict=True)
    ]
    experiment, outcomes = Experiment(plan, test_sets), {}
    for planned_run in plan.runs():
        with contextlib.redirect_stdout(sys.stderr):  # Trainer prints its log, which is progress.
            outcomes[planned_run] = experiment.outcomes(planned_run)
        results = summarize(outcomes, plan.claims)
        save_results(Path(plan.output_dir), results)
    print(tables(results), end="")
