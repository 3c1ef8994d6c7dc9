"""Score a bi-encoder on the development data, under each prior, and find the temperature that calibrates it."""

import argparse
import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import torch
import yaml
from held_out import without_counts_of, without_held_out_examples

from hf_wsd import SenseInventory, hold_out_documents, load_corpus
from hf_wsd.corpora import count_senses
from hf_wsd.corpora.records import parse_records
from hf_wsd.evaluation import Instance, build_report
from hf_wsd.inference import Prediction, Predictor
from hf_wsd.inference.loading import load_saved
from hf_wsd.pretrained import model_folder
from hf_wsd.recipes import RECIPES
from hf_wsd.targets.sense_examples import example_records

RECIPE = RECIPES / "default.yaml"
MASC = Path(__file__).parents[1] / "labels" / "masc-dev.jsonl.gz"
FACTORS = (0, 0.3, 0.4, 0.5, 0.6, 0.7, 0.85, 1)
BONUSES = (0, 0.25, 0.5, 0.75, 1)
TEMPERATURES = [round(0.6 + step / 20, 2) for step in range(25)]
SLICES = ("lfs", "rare_sense", "unseen_sense", "unseen_lemma")


def semcor_split(**options: Any) -> tuple[Any, Any]:
    """Return the default model's training documents and its held-out ones. `options` are `load_corpus`'s."""
    documents = yaml.safe_load(RECIPE.read_text(encoding="utf-8"))["held_out_documents"]
    return hold_out_documents(load_corpus("semcor", names=False, **options), documents)


class Prior(NamedTuple):
    factor: float
    bonus: float


class Scored:
    """Predictions that were made with no prior, to which any prior can be added."""

    def __init__(self, predictions: list[Prediction], prior_weight: float) -> None:
        self.prior_weight = prior_weight
        self.targets = [prediction.resolved for prediction in predictions]

        def padded(rows: Any, value: float) -> torch.Tensor:
            return torch.nn.utils.rnn.pad_sequence([torch.tensor(row).float() for row in rows], True, value)

        self.logits = padded((prediction.probabilities for prediction in predictions), 0).log()
        self.counts = padded(([sense.count or 0 for sense in reading.senses] for reading in self.targets), 0)
        self.gold = padded(
            ([sense.key in reading.target.gold for sense in reading.senses] for reading in self.targets), 0
        )

    def with_prior(self, prior: Prior) -> torch.Tensor:
        frequency = prior.factor * self.prior_weight * (self.counts + 0.5).log()
        return self.logits + frequency + prior.bonus * (self.counts == 0)

    def cross_entropy(self, logits: torch.Tensor) -> float:
        return -(logits.softmax(1) * self.gold).sum(1).log().mean().item()

    def instances(self, logits: torch.Tensor) -> list[Instance]:
        """The first sense is the commonest by the counts that are left, since WordNet's order came from them too."""
        scores, answers = logits.softmax(1).max(1)
        return [
            Instance(
                reading.target.gold,
                (reading.senses[answer].key,),
                candidates=tuple(sense.key for sense in sorted(reading.senses, key=lambda sense: -(sense.count or 0))),
                score=score,
            )
            for reading, answer, score in zip(self.targets, answers.tolist(), scores.tolist(), strict=True)
        ]


class Development:
    """A saved model's predictions for the development data."""

    def __init__(self, folder: str, semeval2007: str, precision: str = "auto", examples: bool = True) -> None:
        model, processor = load_saved(folder, {}, {})
        config, inventory = model.config, processor.inventory
        self.own_prior = Prior(config.prediction_prior_factor, config.prediction_unseen_bonus)
        config.prediction_prior_factor, config.prediction_unseen_bonus, config.temperature = 0, 0, 1
        train, held_out = semcor_split()
        self.seen = count_senses(train)
        data = {
            "held_out": (held_out, without_counts_of(inventory, held_out)),
            "se07": (load_corpus(semeval2007), inventory),
        }
        if examples:
            passages = load_corpus(MASC).to_list()
            labelled = [row | {"targets": [target for target in row["targets"] if target["gold"]]} for row in passages]
            data["masc"] = (labelled, inventory)
            sentences = example_records(SenseInventory.wordnet(), held_out=True)
            data["examples"] = (sentences, without_held_out_examples(inventory))
        tagged = {}
        for name, (corpus, senses) in data.items():
            predictions = Predictor(model, processor.with_inventory(senses), precision).predict(parse_records(corpus))
            tagged[name] = [(record.text, prediction) for record, found in predictions for prediction in found]
        self.documents = tagged["documents"] = tagged.pop("held_out") + tagged["se07"]
        self.sets = {
            name: Scored([prediction for _, prediction in pairs], model.prior.weight.item())
            for name, pairs in tagged.items()
        }

    def scores(self, prior: Prior) -> dict[str, Any]:
        """Return each set's and slice's F1, and the temperature that fits best."""
        logits = {name: scored.with_prior(prior) for name, scored in self.sets.items()}
        main_set = self.sets["documents"]
        temperature = min(TEMPERATURES, key=lambda value: main_set.cross_entropy(logits["documents"] / value))
        reports = {
            name: build_report(scored.instances(logits[name] / temperature), self.seen)
            for name, scored in self.sets.items()
        }
        reports |= {name: reports["documents"]["slices"][name] for name in SLICES}
        return {name: round(100 * report["f1"], 1) for name, report in reports.items()} | {
            "temperature": temperature,
            "calibration_error": round(reports["documents"]["calibration"]["error"], 3),
            "targets": [report["targets"] for report in reports.values()],
        }

    def errors(self) -> Iterator[dict[str, str]]:
        main_set = self.sets["documents"]
        instances = main_set.instances(main_set.with_prior(self.own_prior))
        for (text, prediction), instance in zip(self.documents, instances, strict=True):
            if instance.answers[0] not in instance.gold:
                start, end = prediction.resolved.target.start, prediction.resolved.target.end
                definitions = {sense.key: sense.definition for sense in prediction.resolved.senses}
                yield {
                    "context": f"{text[:start][-60:]}[{text[start:end]}]{text[end:][:60]}",
                    "gold": "; ".join(definitions.get(key, key) for key in instance.gold),
                    "answer": definitions[instance.answers[0]],
                }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("semeval2007", help="semeval2007.data.xml, which joins the held-out SemCor documents")
    parser.add_argument("--model", help="a saved folder (default: the model in the package)")
    parser.add_argument("--errors", type=Path, help="write the errors under the model's own prior here")
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--no-examples", action="store_true", help="score the documents alone, which is quicker")
    args = parser.parse_args()

    development = Development(model_folder(args.model), args.semeval2007, args.precision, not args.no_examples)
    if args.errors:
        args.errors.write_text("".join(json.dumps(error) + "\n" for error in development.errors()), encoding="utf-8")
    for prior in [development.own_prior, *itertools.starmap(Prior, itertools.product(FACTORS, BONUSES))]:
        print(json.dumps(prior._asdict() | development.scores(prior)))


if __name__ == "__main__":
    main()
