"""Prediction, and the pipeline around it."""

from .pipeline import TASK, WordSenseDisambiguationPipeline
from .prediction import Prediction
from .predictor import Predictor

__all__ = ["TASK", "Prediction", "Predictor", "WordSenseDisambiguationPipeline"]
