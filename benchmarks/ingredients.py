"""Train the default model's heads without each ingredient in turn, and score the development data.

It trains on SemCor alone, from the run of the recipe `semcor-adapters`, unless it has a first stage of its own.
"""

import argparse
import json
from pathlib import Path

from development import Development, Prior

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
    "ten-layers": {"frozen_layers": "2", "adapter_rank": "16"},
}
#: What further makes a run's recipe into its first stage, if it needs other adapters.
FIRST_STAGES: dict[str, dict[str, str]] = {
    "ten-layers": {
        "encoders_from": "null",
        "freeze_encoders": "false",
        "targets_of_a_lemma": "null",
        "max_batch_tokens": "1024",
        "frozen_dropout": "0.05",
        "learning_rate": "5e-4",
        "head_learning_rate": "1e-3",
    }
}


def train(folder: Path, changes: dict[str, str]) -> None:
    if not (folder / "model.safetensors").exists():
        settings = changes | {"output_dir": str(folder), "logging_strategy": "no"}
        run_recipe(load_recipe("semcor-only", settings), final_evaluation=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("semeval2007", help="semeval2007.data.xml")
    parser.add_argument("--output", type=Path, default=Path("runs/ingredients"), help="finished runs here are kept")
    parser.add_argument("--only", nargs="+", choices=RUNS, default=RUNS)
    args = parser.parse_args()

    args.output.mkdir(parents=True, exist_ok=True)
    for name in args.only:
        folder, scores = args.output / name, args.output / f"{name}.json"
        changes = RUNS[name] | {"save_strategy": "no"}
        if name in FIRST_STAGES:
            first = args.output / f"{name}-adapters"
            train(first, RUNS[name] | FIRST_STAGES[name])
            changes["encoders_from"] = str(first)
        train(folder, changes)
        if not scores.exists():
            development = Development(str(folder), args.semeval2007)
            scores.write_text(json.dumps(development.scores(PRIOR)), encoding="utf-8")
        print(name, scores.read_text(encoding="utf-8"), flush=True)


if __name__ == "__main__":
    main()
