"""Score a bi-encoder on the development data, under each prior, and find the temperature that calibrates it."""

import argparse
import json
from pathlib import Path
from typing import Any

import torch
import yaml

from hf_wsd import hold_out_documents, load_corpus
from hf_wsd.corpora.records import parse_records
from hf_wsd.evaluation import Instance, build_report, count_senses
from hf_wsd.evaluation.development import without_counts_of, without_held_out_examples
from hf_wsd.inference import Predictor
from hf_wsd.inference.loading import load_saved
from hf_wsd.inference.prediction import Prediction
from hf_wsd.pretrained import model_folder
from hf_wsd.processing.sense_examples import example_records

RECIPE = Path(__file__).parents[1] / "examples" / "recipes" / "default.yaml"
FACTORS = (0, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1)
SMOOTHINGS = (0.5, 2, 5)
TEMPERATURES = [round(0.6 + step / 20, 2) for step in range(25)]
SLICES = ("lfs", "rare_sense", "unseen_sense", "unseen_lemma")


class Scored:
    """Predictions that were made with no prior, to which any prior can be added."""

    def __init__(self, predictions: list[Prediction]) -> None:
        self.targets = [prediction.resolved for prediction in predictions]

        def padded(rows: Any, value: float) -> torch.Tensor:
            return torch.nn.utils.rnn.pad_sequence([torch.tensor(row).float() for row in rows], True, value)

        self.logits = padded((prediction.probabilities for prediction in predictions), 0).log()
        self.counts = padded(([sense.count or 0 for sense in own.senses] for own in self.targets), 0)
        self.gold = padded(([sense.key in own.target.gold for sense in own.senses] for own in self.targets), 0)

    def with_prior(self, weight: float, smoothing: float) -> torch.Tensor:
        return self.logits + weight * (self.counts + smoothing).log()

    def cross_entropy(self, logits: torch.Tensor) -> float:
        return -(logits.softmax(1) * self.gold).sum(1).log().mean().item()

    def instances(self, logits: torch.Tensor) -> list[Instance]:
        """The first sense is the commonest by the counts that are left, since WordNet's order came from them too."""
        scores, answers = logits.softmax(1).max(1)
        return [
            Instance(
                own.target.gold,
                (own.senses[answer].key,),
                candidates=tuple(sense.key for sense in sorted(own.senses, key=lambda sense: -(sense.count or 0))),
                score=score,
            )
            for own, answer, score in zip(self.targets, answers.tolist(), scores.tolist(), strict=True)
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("semeval2007", help="semeval2007.data.xml, which joins the held-out SemCor documents")
    parser.add_argument("--model", help="a saved folder (default: the model in the package)")
    parser.add_argument("--errors", type=Path, help="write the errors under the model's own prior here")
    args = parser.parse_args()

    model, processor = load_saved(model_folder(args.model), {}, {})
    config, wordnet = model.config, processor.inventory
    own_prior = (config.prediction_prior_factor, config.prediction_prior_smoothing)
    config.prediction_prior_factor, config.temperature = 0, 1
    documents = yaml.safe_load(RECIPE.read_text(encoding="utf-8"))["held_out_documents"]
    train, held_out = hold_out_documents(load_corpus("semcor", names=False), documents)
    seen = count_senses(train)
    data = {
        "held_out": (held_out, without_counts_of(wordnet, held_out)),
        "se07": (load_corpus(args.semeval2007), wordnet),
        "examples": (list(example_records(wordnet, held_out=True)), without_held_out_examples(wordnet)),
    }
    tagged = {}
    for name, (corpus, inventory) in data.items():
        predictions = Predictor(model, processor.with_inventory(inventory)).predict(list(parse_records(corpus)))
        tagged[name] = [(record.text, prediction) for record, own in predictions for prediction in own]
    tagged["documents"] = tagged.pop("held_out") + tagged["se07"]
    sets = {name: Scored([prediction for _, prediction in pairs]) for name, pairs in tagged.items()}
    main_set = sets["documents"]

    for factor, smoothing in [own_prior, *((factor, smoothing) for smoothing in SMOOTHINGS for factor in FACTORS)]:
        logits = {name: own.with_prior(factor * model.prior_weight.item(), smoothing) for name, own in sets.items()}
        temperature = min(TEMPERATURES, key=lambda value: main_set.cross_entropy(logits["documents"] / value))
        reports = {name: build_report(own.instances(logits[name] / temperature), seen) for name, own in sets.items()}
        scores = reports | {name: reports["documents"]["slices"][name] for name in SLICES}
        row = {"factor": factor, "smoothing": smoothing, "temperature": temperature}
        row |= {name: round(100 * own["f1"], 1) for name, own in scores.items()}
        print(json.dumps(row | {"calibration_error": round(reports["documents"]["calibration"]["error"], 3)}))
    print(json.dumps({"targets": {name: own["targets"] for name, own in scores.items()}}))

    if args.errors:
        instances = main_set.instances(main_set.with_prior(own_prior[0] * model.prior_weight.item(), own_prior[1]))
        with args.errors.open("w", encoding="utf-8") as file:
            for (text, prediction), instance in zip(tagged["documents"], instances, strict=True):
                if instance.answers[0] not in instance.gold:
                    start, end = prediction.resolved.target.start, prediction.resolved.target.end
                    context = f"{text[:start][-60:]}[{text[start:end]}]{text[end:][:60]}"
                    gold, answer = (wordnet[keys[0]].definition for keys in (instance.gold, instance.answers))
                    file.write(json.dumps({"context": context, "gold": gold, "answer": answer}) + "\n")


if __name__ == "__main__":
    main()
