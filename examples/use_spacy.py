"""Add senses to a spaCy pipeline. Needs the `spacy` extra."""

import argparse

import spacy

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--pipeline", default="blank:en", help="such as en_core_web_sm, whose tags are then followed")
args = parser.parse_args()

nlp = spacy.load(args.pipeline)
nlp.add_pipe("hf_wsd")
doc = nlp("Two fire engines stood on the bank of the river.")
for span in doc.spans["senses"]:
    print(f"{span.text:14} {span._.sense:24} {span._.wsd['definition']}")
