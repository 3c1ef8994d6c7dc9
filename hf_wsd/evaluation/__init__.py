"""Scoring predictions against gold senses."""

from .evaluating import evaluate_files, load_test_sets, predict_instances, score_files
from .loading import load_metric
from .report import Instance, build_report, count_senses
from .scorer import score

__all__ = [
    "Instance",
    "build_report",
    "count_senses",
    "evaluate_files",
    "load_metric",
    "load_test_sets",
    "predict_instances",
    "score",
    "score_files",
]
