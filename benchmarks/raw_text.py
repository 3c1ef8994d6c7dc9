"""Score a bi-encoder on the development data as raw text, at each weight of its scores beside the target finder's."""

import argparse
import json

from development import semcor_split
from held_out import without_counts_of

from hf_wsd import load_corpus
from hf_wsd.evaluation import build_report, predict_instances
from hf_wsd.inference import Predictor
from hf_wsd.inference.loading import load_saved
from hf_wsd.pretrained import model_folder

WEIGHTS = (0, 0.5, 1, 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("semeval2007", help="semeval2007.data.xml")
    parser.add_argument("--model", help="a saved folder (default: the model in the package)")
    args = parser.parse_args()

    model, processor = load_saved(model_folder(args.model), {}, {})
    _, held_out = semcor_split(max_words=0)
    without_held_out = processor.with_inventory(without_counts_of(processor.inventory, held_out))
    sets = {
        "held_out": (Predictor(model, without_held_out), held_out),
        "se07": (Predictor(model, processor), load_corpus(args.semeval2007, max_words=0)),
    }
    for weight in WEIGHTS:
        model.config.reading_weight = weight
        reports = {name: build_report(predict_instances(*pair, raw_text=True)) for name, pair in sets.items()}
        print(
            json.dumps(
                {"reading_weight": weight} | {name: round(100 * report["f1"], 1) for name, report in reports.items()}
            )
        )


if __name__ == "__main__":
    main()
