"""Measure accuracy on senses that come from a glossary: no training example, no tag count, no WordNet links.

The rare targets are those whose gold senses have no tag count and never occur in the training corpus.
"""

import argparse
import json
import statistics
from dataclasses import replace
from typing import Any

from hf_wsd import Sense, SenseInventory, load_corpus
from hf_wsd.cli.model_options import add_model_options, load_pipeline
from hf_wsd.evaluation import build_report, predict_instances
from hf_wsd.inference import Predictor


def as_glossary_row(sense: Sense) -> Sense:
    term = sense.lemma.replace("_", " ")
    return Sense(sense.key, sense.lemma, sense.definition, sense.pos, examples=sense.examples[:1], synonyms=(term,))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="a .data.xml file with gold senses")
    parser.add_argument("--train-data", default="semcor")
    add_model_options(parser)
    args = parser.parse_args()

    wordnet, records = SenseInventory.wordnet(), load_corpus(args.data).to_list()
    trained = {
        key for targets in load_corpus(args.train_data)["targets"] for target in targets for key in target["gold"]
    }
    targets = [
        target
        for record in records
        for target in record["targets"]
        if len(wordnet.senses(target["lemma"], target["pos"])) > 1
    ]
    rare = [target for target in targets if not any(key in trained or wordnet[key].count for key in target["gold"])]
    keys, words = (
        {key for target in rare for key in target["gold"]},
        {(target["lemma"], target["pos"]) for target in rare},
    )
    everyday = [
        target for target in targets if (target["lemma"], target["pos"]) in words and keys.isdisjoint(target["gold"])
    ]

    # In a glossary the order of senses says nothing, and neither may WordNet's.
    senses = sorted((sense for word in words for sense in wordnet.senses(*word)), key=lambda sense: sense.definition)
    own_senses = SenseInventory.from_senses(as_glossary_row(sense) for sense in senses if sense.key in keys)
    rest = wordnet.without(keys)
    inventories = {
        "wordnet": wordnet,
        "glossary_alone": SenseInventory.from_senses(map(as_glossary_row, senses)),
        "glossary_merged": own_senses.merge(rest),
        "merged_with_no_count": SenseInventory.from_senses(replace(sense, count=0) for sense in own_senses).merge(rest),
    }
    wsd = load_pipeline(args).predictor
    predictors = {
        title: Predictor(wsd.model, wsd.processor.with_inventory(inventory), args.precision)
        for title, inventory in inventories.items()
    }
    results: dict[str, Any] = {}
    for name, chosen in (("rare", rare), ("everyday", everyday)):
        ids = {target["id"] for target in chosen}
        subset = [
            record | {"targets": [target for target in record["targets"] if target["id"] in ids]} for record in records
        ]
        chance = statistics.mean(
            len(target["gold"]) / len(wordnet.senses(target["lemma"], target["pos"])) for target in chosen
        )
        results[name] = {"targets": len(chosen), "random": round(chance, 4)}
        for title, predictor in predictors.items():
            results[name][title] = round(build_report(predict_instances(predictor, subset))["f1"], 4)
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
