"""Train the default model's heads without each ingredient in turn, and score the development data.

It starts from the run of `adapters.yaml`, as the default recipe does.
"""

import argparse
import json
from pathlib import Path

from development import RECIPE, Development, Prior

from hf_wsd.training.recipe import load_recipe
from hf_wsd.training.running import run_recipe

PRIOR = Prior(factor=0.5, bonus=0.5)
#: What each run changes in the recipe.
RUNS: dict[str, dict[str, str]] = {
    "whole": {},
    "no-negatives": {"negatives_weight": "0"},
    "no-training-on-examples": {"inventory_examples": "false"},
    "no-links": {"link_rank": "0", "sense_links": "false"},
    "no-disentangling-head": {"use_head": "false"},
    "two-epochs": {"num_train_epochs": "2"},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("semeval2007", help="semeval2007.data.xml")
    parser.add_argument("--output", type=Path, default=Path("runs/ingredients"), help="finished runs here are kept")
    parser.add_argument("--only", nargs="+", choices=RUNS, default=RUNS)
    args = parser.parse_args()

    args.output.mkdir(parents=True, exist_ok=True)
    for name in args.only:
        folder, scores = args.output / name, args.output / f"{name}.json"
        if not (folder / "model.safetensors").exists():
            quiet = {"save_strategy": "no", "logging_strategy": "no"}
            run_recipe(load_recipe(RECIPE, quiet | RUNS[name] | {"output_dir": str(folder)}))
        if not scores.exists():
            development = Development(str(folder), args.semeval2007)
            scores.write_text(json.dumps(development.scores(PRIOR)), encoding="utf-8")
        print(name, scores.read_text(encoding="utf-8"), flush=True)


if __name__ == "__main__":
    main()
