"""Measure a recipe's training steps: speed, peak memory, and the share that building batches takes."""

import argparse
import json
import tempfile
import time
from typing import Any

import torch
from tagging import peak_memory_gb

from hf_wsd import WSDTrainer
from hf_wsd.training.examples import budgeted_batches, training_examples
from hf_wsd.training.recipe import load_recipe
from hf_wsd.training.running import load_data, load_model

_WARM_UP_STEPS = 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", help="a Pconan recipe with max_batch_tokens")
    parser.add_argument("--steps", type=int, default=32, help="after two that are not timed")
    parser.add_argument("--set", nargs=2, action="append", default=[], metavar=("SETTING", "VALUE"))
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        quiet = {"output_dir": folder, "eval_strategy": "no", "load_best_model_at_end": "false"}
        recipe = load_recipe(args.recipe, dict(args.set) | quiet)
        model, processor = load_model(recipe)
        trainer = WSDTrainer(model, recipe.training, processing_class=processor)
    examples = training_examples(load_data(recipe.run)[0], processor, recipe.training)
    batches = budgeted_batches(examples, processor, recipe.training)
    model, optimizer = trainer.accelerator.prepare(model, trainer.create_optimizer())

    def step(batch: Any) -> None:
        trainer.state.global_step += 1
        trainer.accelerator.backward(trainer.compute_loss(model, batch.to(model.device)))
        optimizer.step()
        optimizer.zero_grad()
        if model.device.type != "cpu":
            torch.accelerator.synchronize()

    building = stepping = targets = tokens = 0.0
    order = torch.randperm(len(batches), generator=torch.manual_seed(0)).tolist()
    for number, row in enumerate(order[: _WARM_UP_STEPS + args.steps]):
        started = time.perf_counter()
        batch = processor.collate(batches[row])
        built = time.perf_counter()
        step(batch)
        if number >= _WARM_UP_STEPS:
            building, stepping = building + built - started, stepping + time.perf_counter() - built
            targets, tokens = targets + len(batch["labels"]), tokens + batch["input_ids"].numel()
    results = {
        "device": str(model.device),
        "threads": torch.get_num_threads(),
        "precision": recipe.training.precision,
        "targets_per_second": round(targets / (building + stepping), 2),
        "tokens_per_second": round(tokens / (building + stepping)),
        "seconds_per_step": round((building + stepping) / args.steps, 3),
        "share_building_batches": round(building / (building + stepping), 4),
        "peak_memory_gb": peak_memory_gb(),
    }
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
