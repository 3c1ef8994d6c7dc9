"""Upload a saved model to a private repository on the Hub, and tag with that very commit. Log in first."""

import argparse

from transformers import pipeline

import hf_wsd

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("repo_id", help="such as your-name/wsd")
parser.add_argument("--model", help="a saved folder (default: the model in the package)")
args = parser.parse_args()

task = "word-sense-disambiguation"
wsd = pipeline(task, model=args.model or hf_wsd.default_model())  # type: ignore[call-overload]
commit = wsd.push_to_hub(args.repo_id, private=True)

shared = pipeline(task, model=args.repo_id, revision=commit.oid)  # type: ignore[call-overload]
print(commit.commit_url, shared("She sat on the bank of the river.")[1]["sense"])
