"""Measure what fine-tuning gains on documents like its examples, and what it costs on other data.

The examples are the first ambiguous targets of documents that the model never trained on. The rest is the test.
"""

import argparse
import json
import tempfile
from typing import Any

from measuring import peak_memory_gb
from transformers import set_seed

from hf_wsd import WSDTrainer, load_corpus
from hf_wsd.training.recipe import load_recipe
from hf_wsd.training.running import load_model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other_data", help="a .data.xml or JSON Lines file with gold senses")
    parser.add_argument("--recipe", default="fine-tune")
    parser.add_argument("--corpus", default="semcor")
    parser.add_argument("--documents", nargs="+", default=["brown1/br-j07", "brown2/br-h13"])
    parser.add_argument("--examples", type=int, default=200, help="from each document, to the end of a passage")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        recipe = load_recipe(args.recipe, {"output_dir": folder, "save_strategy": "no"})
        set_seed(recipe.training.seed)
        model, processor = load_model(recipe)
        train: list[Any] = []
        test: list[Any] = []
        counts = dict.fromkeys(args.documents, 0)
        for record in load_corpus(args.corpus, names=False):
            if (document := record["document"]) in counts:
                targets = [
                    target
                    for target in record["targets"]
                    if len(processor.inventory.senses(target["lemma"], target["pos"])) > 1
                ]
                (train if counts[document] < args.examples else test).append(record | {"targets": targets})
                counts[document] += len(targets)
        sets = {"held_out": test, "other": load_corpus(args.other_data)}
        trainer = WSDTrainer(model, recipe.training, train_dataset=train, eval_dataset=sets, processing_class=processor)
        before = trainer.evaluate()
        seconds = trainer.train().metrics["train_runtime"]
        after = trainer.evaluate()
    results = {
        f"{name}_targets": sum(len(row["targets"]) for row in rows)
        for name, rows in (("train", train), ("held_out", test))
    }
    for name in (f"{title}_{metric}" for title in sets for metric in ("f1", "lfs_f1")):
        results[name] = [round(metrics[f"eval_{name}"], 4) for metrics in (before, after)]  # type: ignore[assignment]
    print(json.dumps(results | {"training_seconds": round(seconds), "peak_memory_gb": peak_memory_gb()}, indent=2))


if __name__ == "__main__":
    main()
