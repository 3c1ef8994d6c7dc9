"""Write tagged text as one HTML file."""

import argparse

from transformers import pipeline

import hf_wsd  # noqa: F401  (registers the task)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--output", default="senses.html")
args = parser.parse_args()

wsd = pipeline("word-sense-disambiguation")  # type: ignore[call-overload]
wsd.show("She left the bank with a loan and sat by the river.").save(args.output)
