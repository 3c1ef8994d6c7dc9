"""Train a small model from Python, score it and save it."""

import argparse

import hf_wsd

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--backbone", default="sentence-transformers/all-MiniLM-L6-v2")
parser.add_argument("--data", default="semcor")
parser.add_argument("--records", type=int, default=200, help="how many passages to use")
parser.add_argument("--output", default="runs/example")
args = parser.parse_args()

corpus = hf_wsd.load_corpus(args.data)
data = corpus.select(range(min(args.records, len(corpus)))).train_test_split(0.1, shuffle=False)
model = hf_wsd.DisentangledBiEncoderForWSD.from_encoder_pretrained(
    args.backbone,
    share_encoder=True,
    context_tuning="adapters",
    gloss_tuning="frozen",
    gloss_pooling="mean",
    similarity="cosine",
    head_rank=16,
)
processor = hf_wsd.DisentangledBiEncoderProcessor.from_encoder_pretrained(args.backbone, gloss_synonyms=4)
trainer = hf_wsd.WSDTrainer(
    model=model,
    args=hf_wsd.WSDTrainingArguments(args.output, learning_rate=6e-4, num_train_epochs=1, save_strategy="no"),
    train_dataset=data["train"],
    eval_dataset=data["test"],
    processing_class=processor,
)
trainer.train()
print(trainer.evaluate())
trainer.save_model(args.output)
