"""Train the target finder on SemCor, and score it on held-out documents."""

import argparse
import random

from finder_data import FinderExample, document_examples
from finder_training import score_finder, train_finder

from hf_wsd.corpora.semcor import semcor_documents
from hf_wsd.inventory import SenseInventory
from hf_wsd.targets.finder import SHIPPED_FINDER, TargetFinder
from hf_wsd.targets.lexicon import Lexicon

# The documents that the default model's recipe holds out too.
HELD_OUT = (
    "brown1/br-a15",
    "brown1/br-j07",
    "brown1/br-k10",
    "brown2/br-f15",
    "brown2/br-g20",
    "brown2/br-h13",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", default=SHIPPED_FINDER)
    parser.add_argument("--epochs", type=int, default=6)
    parser.add_argument("--threshold", type=float, default=0.2)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    lexicon = Lexicon(SenseInventory.wordnet())
    rng = random.Random(args.seed)
    train: list[FinderExample] = []
    dev: list[FinderExample] = []
    for name, sentences in semcor_documents():
        if name in HELD_OUT:
            dev += document_examples(name, sentences, lexicon, rng=None)
        else:
            train += document_examples(name, sentences, lexicon, rng)
    train_finder(train, args.epochs, args.threshold, args.seed).save(args.output)
    for name, value in score_finder(TargetFinder.load(args.output), dev, lexicon).items():
        print(f"{name}: {value:.1%}")


if __name__ == "__main__":
    main()
