"""Make a finished `hf-wsd train` run the package's default model."""

import argparse
import json
import tempfile
from pathlib import Path

from model_difference import add_scores, export_difference

from hf_wsd import load_corpus
from hf_wsd.evaluation import build_report, predict_instances
from hf_wsd.evaluation.report import main_metrics
from hf_wsd.inference import Predictor
from hf_wsd.inference.loading import load_saved
from hf_wsd.pretrained.assembly import SHIPPED, assemble
from hf_wsd.training.resuming import RECIPE_FILE

NOTE = Path(__file__).parents[1] / "labels" / "card-note.txt"

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="the run's output_dir")
    parser.add_argument("eval_data", type=Path, help="scored with the exported weights, for the model card")
    parser.add_argument("--output", type=Path, default=SHIPPED / "default")
    parser.add_argument("--note", type=Path, default=NOTE, help="a text about the training data, for the card")
    args = parser.parse_args()

    note = " ".join(args.note.read_text(encoding="utf-8").split())
    corpus = load_corpus(args.eval_data)
    export_difference(args.run, json.loads((args.run / RECIPE_FILE).read_text(encoding="utf-8")), args.output, note)
    with tempfile.TemporaryDirectory() as cache:
        model, processor = load_saved(str(assemble(args.output, Path(cache))), {}, {})
        report = build_report(predict_instances(Predictor(model, processor), corpus))
    add_scores(args.output, args.eval_data.name, main_metrics(report))
