"""The options that choose a model, shared by `tag`, `evaluate` and `cache`."""

import argparse

import torch
from transformers.utils.logging import disable_progress_bar

from ..errors import WSDError
from ..inference import TASK, WordSenseDisambiguationPipeline
from ..inference.loading import load_inventory, load_saved
from ..inference.precision import PRECISIONS
from ..pretrained import model_folder

_PROCESSOR_OPTIONS = ("max_context_definitions", "max_rounds")


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", help="a saved folder or a Hub id (default: the model in the package)")
    parser.add_argument("--inventory", metavar="FILE", help="a glossary or other inventory in place of the model's")
    parser.add_argument("--glosses", metavar="FILE", help="for an XL-WSD inventory: its ids' synsets or glosses")
    parser.add_argument("--with-wordnet", action="store_true", help="let WordNet's senses compete with --inventory's")
    parser.add_argument("--device", help="such as cpu or cuda:1 (default: a GPU if there is one)")
    parser.add_argument("--precision", choices=("auto", *PRECISIONS), default="auto")
    parser.add_argument(
        "--max-context-definitions", type=int, metavar="N", help="Pconan: decided words that a target sees"
    )
    parser.add_argument("--max-rounds", type=int, metavar="N", help="Pconan: the most rounds of decoding")


def load_pipeline(args: argparse.Namespace) -> WordSenseDisambiguationPipeline:
    if args.device is not None:
        try:
            torch.empty(1, device=args.device)
        except (RuntimeError, AssertionError) as error:
            raise WSDError(f"The device {args.device!r} is not available.") from error
    settings = {name: value for name in _PROCESSOR_OPTIONS if (value := getattr(args, name)) is not None}
    inventory = load_inventory(args.inventory, args.with_wordnet, args.glosses)
    folder = model_folder(args.model)
    disable_progress_bar()  # After any download: the bar for loading weights is just noise.
    model, processor = load_saved(folder, {}, settings)
    return WordSenseDisambiguationPipeline(model, processor, inventory, args.precision, device=args.device, task=TASK)
