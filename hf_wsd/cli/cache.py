"""Compute gloss vectors ahead, so that the first texts are tagged as fast as later ones."""

import argparse

from .model_options import add_model_options, load_pipeline


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_options(parser)


def run(args: argparse.Namespace) -> None:
    load_pipeline(args).predictor.fill_cache()
