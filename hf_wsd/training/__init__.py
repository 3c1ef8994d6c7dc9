"""Training the models and the target finder."""

from .arguments import WSDTrainingArguments
from .trainer import WSDTrainer

__all__ = ["WSDTrainer", "WSDTrainingArguments"]
