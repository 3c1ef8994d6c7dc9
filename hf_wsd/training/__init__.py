"""Training the models and the target finder."""

from .arguments import WSDTrainingArguments
from .corpus_examples import with_corpus_examples
from .trainer import WSDTrainer

__all__ = ["WSDTrainer", "WSDTrainingArguments", "with_corpus_examples"]
