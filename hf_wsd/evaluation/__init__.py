"""Scoring predictions against gold senses."""

from .evaluating import key_instances, predict_instances, score_files
from .f1 import score
from .loading import load_metric
from .report import Instance, build_report
from .sets import instances_by_set, load_test_sets

__all__ = [
    "Instance",
    "build_report",
    "instances_by_set",
    "key_instances",
    "load_metric",
    "load_test_sets",
    "predict_instances",
    "score",
    "score_files",
]
