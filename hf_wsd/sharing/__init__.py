"""Saving a model whole, with its card, and uploading it."""

from .history import record_card_fields, record_scores, record_training
from .model_card import write_model_card
from .saving import save_whole
from .uploading import push_whole

__all__ = ["push_whole", "record_card_fields", "record_scores", "record_training", "save_whole", "write_model_card"]
