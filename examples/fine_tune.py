"""Teach a saved model your own senses from labelled examples, and score it on those held out."""

import argparse
from pathlib import Path

from transformers import AutoModel, AutoProcessor

import hf_wsd

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", default=Path(__file__).with_name("labelled.csv"))
parser.add_argument("--glossary", default=Path(__file__).with_name("terms.csv"))
parser.add_argument("--model", help="a saved folder or Hub id (default: the model in the package)")
parser.add_argument("--output", default="runs/fine-tuned")
args = parser.parse_args()

start = args.model or hf_wsd.default_model()
data = hf_wsd.load_corpus(args.data).train_test_split(0.25, seed=0)
trainer = hf_wsd.WSDTrainer(
    model=AutoModel.from_pretrained(start),
    processing_class=AutoProcessor.from_pretrained(start).with_inventory(
        hf_wsd.SenseInventory.load(args.glossary).merge()
    ),
    args=hf_wsd.WSDTrainingArguments(args.output, learning_rate=2e-4, num_train_epochs=4, save_strategy="no"),
    train_dataset=data["train"],
    eval_dataset=data["test"],
)
before = trainer.evaluate()["eval_f1"]
trainer.train()
print(f"Held-out F1: {before:.3f} before, {trainer.evaluate()['eval_f1']:.3f} after")
trainer.save_model()
