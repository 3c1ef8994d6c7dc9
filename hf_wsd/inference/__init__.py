"""Prediction, and the pipeline around it."""

from .pipeline import TASK, WordSenseDisambiguationPipeline
from .prediction import Prediction, Predictor

__all__ = ["TASK", "Prediction", "Predictor", "WordSenseDisambiguationPipeline"]
