"""Time a recipe's training steps, beside bare forward and backward passes of its encoders over the same tokens."""

import argparse
import itertools
import json
import random
import tempfile
from typing import Any

from measuring import hardware, peak_memory_gb, seconds

from hf_wsd import WSDTrainer
from hf_wsd.runtime.precision import autocast
from hf_wsd.training.data import load_data
from hf_wsd.training.recipe import load_recipe
from hf_wsd.training.running import load_model

_WARM_UP_STEPS = 2


def bare_passes(model: Any, batch: Any, precision: str) -> None:
    """Run what training changes of each encoder once, with no masks of ours, heads, loss or optimizer."""
    with autocast(precision, model.device):
        if "input_ids" in batch:
            outputs = [encoder(input_ids=batch["input_ids"])[0] for encoder in model.encoders()]
        else:
            towers = {"context": model.context_encoder, "gloss": model.encoder_of_glosses}
            outputs = [
                model.get_submodule(f"{side}_tower").tokens(
                    encoder, batch[f"{side}_input_ids"], batch[f"{side}_attention_mask"]
                )
                for side, encoder in towers.items()
                if getattr(model.config, f"{side}_tuning") != "frozen"
            ]
    for output in outputs:
        output.square().mean().backward()
    model.zero_grad()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", help="a recipe that trains an encoder")
    parser.add_argument("--steps", type=int, default=20, help="after two that are not timed")
    parser.add_argument("--records", type=int, default=200, help="how many of the training data to draw batches from")
    parser.add_argument("--set", nargs=2, action="append", default=[], metavar=("SETTING", "VALUE"))
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        quiet = {"output_dir": folder, "eval_strategy": "no", "load_best_model_at_end": "false"}
        recipe = load_recipe(args.recipe, dict(args.set) | quiet)
        model, processor = load_model(recipe)
        corpus = load_data(recipe.run)[0]
        corpus = corpus.select(random.Random(0).sample(range(len(corpus)), min(args.records, len(corpus))))
        trainer = WSDTrainer(model, recipe.training, train_dataset=corpus, processing_class=processor)
    loader = trainer.get_train_dataloader()
    batches = itertools.chain.from_iterable(itertools.repeat(loader))
    prepared, optimizer = trainer.accelerator.prepare(model.train(), trainer.create_optimizer())
    batch: Any = None

    def build() -> None:
        nonlocal batch
        batch = next(batches).to(model.device)

    def step() -> None:
        trainer.state.global_step += 1
        trainer.accelerator.backward(trainer.compute_loss(prepared, batch))
        trainer.accelerator.clip_grad_norm_(model.parameters(), recipe.training.max_grad_norm)
        optimizer.step()
        optimizer.zero_grad()

    def bare() -> None:
        with trainer._frozen.standing_in(model):
            bare_passes(model, batch, recipe.training.precision)

    def bare_with_frozen_layers() -> None:
        bare_passes(model, batch, recipe.training.precision)

    rows = [
        (
            *map(seconds, (build, step, bare, bare_with_frozen_layers)),
            len(batch["labels"]),
            batch[model.main_input_name].numel(),
        )
        for _ in range(_WARM_UP_STEPS + args.steps)
    ]
    building, stepping, passing, uncached, targets, tokens = map(sum, zip(*rows[_WARM_UP_STEPS:], strict=True))
    whole = building + stepping
    results = hardware(model.device) | {
        "precision": recipe.training.precision,
        "targets_per_second": round(targets / whole, 1),
        "tokens_per_second": round(tokens / whole),
        "seconds_per_step": round(whole / args.steps, 3),
        "share_building_batches": round(building / whole, 4),
        "share_of_bare_speed": round(passing / whole, 2),
        "share_of_bare_speed_with_frozen_layers": round(uncached / whole, 2),
        "peak_memory_gb": peak_memory_gb(),
    }
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
