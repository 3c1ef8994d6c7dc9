"""The options that choose a model, shared by `tag`, `evaluate` and `cache`."""

import argparse

from transformers.utils.logging import disable_progress_bar

from ..devices import resolve_device
from ..inference import WordSenseDisambiguationPipeline, loading
from ..pretrained import model_folder
from ..runtime.precision import PRECISIONS

_PROCESSOR_OPTIONS = ("max_context_definitions", "max_rounds")


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", help="a saved folder or a Hub id (default: the model in the package)")
    parser.add_argument("--inventory", metavar="FILE", help="a glossary or other inventory in place of the model's")
    parser.add_argument("--glosses", metavar="FILE", help="for an XL-WSD inventory: its ids' synsets or glosses")
    parser.add_argument("--with-wordnet", action="store_true", help="let WordNet's senses compete with --inventory's")
    parser.add_argument("--device", help="such as cpu, cuda:1 or 0 (default: a GPU if there is one)")
    parser.add_argument("--precision", choices=("auto", *PRECISIONS), default="auto")
    parser.add_argument(
        "--max-context-definitions", type=int, metavar="N", help="Pconan: decided words that a target sees"
    )
    parser.add_argument("--max-rounds", type=int, metavar="N", help="Pconan: the most rounds of decoding")


def load_pipeline(args: argparse.Namespace) -> WordSenseDisambiguationPipeline:
    device = resolve_device(args.device)
    settings = {name: value for name in _PROCESSOR_OPTIONS if (value := getattr(args, name)) is not None}
    inventory = loading.load_inventory(args.inventory, args.with_wordnet, args.glosses)
    folder = model_folder(args.model)
    disable_progress_bar()  # After any download: the bar for loading weights is just noise.
    return loading.load_pipeline(folder, inventory, device, args.precision, settings)
