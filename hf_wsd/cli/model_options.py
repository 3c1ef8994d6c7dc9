"""The options that choose a model, shared by `tag` and `evaluate`."""

import argparse

import torch
from transformers import AutoConfig, AutoModel, AutoProcessor
from transformers.utils.logging import disable_progress_bar

from ..errors import WSDError, loading
from ..inference import TASK, WordSenseDisambiguationPipeline
from ..inference.precision import PRECISIONS
from ..modeling import DisentangledBiEncoderConfig
from ..pretrained import model_folder


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", help="a saved folder or a Hub id (default: the model in the package)")
    parser.add_argument("--inventory", metavar="FILE", help="a saved SenseInventory in place of the model's")
    parser.add_argument("--device", help="such as cpu or cuda:1 (default: a GPU if there is one)")
    parser.add_argument("--precision", choices=("auto", *PRECISIONS), default="auto")


def load_pipeline(args: argparse.Namespace) -> WordSenseDisambiguationPipeline:
    if args.device is not None:
        try:
            torch.empty(1, device=args.device)
        except (RuntimeError, AssertionError) as error:
            raise WSDError(f"The device {args.device!r} is not available.") from error
    folder = model_folder(args.model)
    disable_progress_bar()  # After any download: the bar for loading weights is just noise.
    with loading("model", folder):
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        if not isinstance(config, DisentangledBiEncoderConfig):
            raise WSDError(f"{folder} is a {config.model_type} model, not a WSD model. Train one with `hf-wsd train`.")
        model, processor = (
            AutoModel.from_pretrained(folder, config=config),
            AutoProcessor.from_pretrained(folder),
        )
    return WordSenseDisambiguationPipeline(
        model, processor, args.inventory, args.precision, device=args.device, task=TASK
    )
