"""Train a model from a recipe. Run it again to resume."""

import argparse
import contextlib
import json
import sys

from ..errors import WSDError
from ..recipes import RECIPES, names_in


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", help=f"a YAML file, or one of: {', '.join(names_in(RECIPES))}")
    parser.add_argument("overrides", nargs=argparse.REMAINDER, metavar="--setting VALUE", help="replaces the recipe's")


def run(args: argparse.Namespace) -> None:
    from ..training.recipe import load_recipe  # Trainer is slow to import.
    from ..training.running import run_recipe

    recipe = load_recipe(args.recipe, parse_overrides(args.overrides))
    with contextlib.redirect_stdout(sys.stderr):  # Trainer prints its log, which is progress.
        metrics = run_recipe(recipe)
    if recipe.training.should_save:
        print(json.dumps(metrics, indent=2))


def parse_overrides(words: list[str]) -> dict[str, str]:
    overrides = {}
    pending = None
    for word in words:
        if word.startswith("--"):
            name, equals, value = word[2:].partition("=")
            name = name.replace("-", "_")
            overrides[name] = value if equals else "true"
            pending = None if equals else name
        elif pending:
            overrides[pending], pending = word, None
        else:
            raise WSDError(f"{word!r} follows no setting. Write --setting VALUE, and a list as '[a, b]'.")
    return overrides
