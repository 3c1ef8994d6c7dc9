"""Word sense disambiguation for Hugging Face Transformers.

Importing the package registers its models with the Auto classes and its task with `pipeline`.
"""

import importlib
from typing import TYPE_CHECKING, Any

from transformers import AutoConfig, AutoModel, AutoProcessor
from transformers.pipelines import PIPELINE_REGISTRY

from .corpora import hold_out_documents, load_corpus, long_tail
from .errors import WSDError
from .evaluation import load_metric
from .evaluation.loading import METRIC_PATH
from .inference import TASK, WordSenseDisambiguationPipeline
from .inference.architectures import ARCHITECTURES
from .inference.loading import load
from .inventory import Sense, SenseInventory
from .modeling import DisentangledBiEncoderConfig, DisentangledBiEncoderForWSD, PconanConfig, PconanForWSD
from .output.schema import result_feature
from .pretrained import default_model
from .processing import DisentangledBiEncoderProcessor, PconanProcessor

if TYPE_CHECKING:
    from .training import WSDTrainer, WSDTrainingArguments, with_corpus_examples

__version__ = "0.1.0"

__all__ = [
    "METRIC_PATH",
    "DisentangledBiEncoderConfig",
    "DisentangledBiEncoderForWSD",
    "DisentangledBiEncoderProcessor",
    "PconanConfig",
    "PconanForWSD",
    "PconanProcessor",
    "Sense",
    "SenseInventory",
    "WSDError",
    "WSDTrainer",
    "WSDTrainingArguments",
    "WordSenseDisambiguationPipeline",
    "default_model",
    "hold_out_documents",
    "load",
    "load_corpus",
    "load_metric",
    "long_tail",
    "result_feature",
    "with_corpus_examples",
]


def __getattr__(name: str) -> Any:
    # Trainer is slow to import, and tagging never needs it.
    if name in ("WSDTrainer", "WSDTrainingArguments", "with_corpus_examples"):
        return getattr(importlib.import_module(".training", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


class _TaskDefault(dict[str, Any]):
    """The registry wants a model name now. This one assembles the model when `pipeline` asks for it."""

    def __getitem__(self, key: str) -> Any:
        return (default_model(), None) if key == "model" else super().__getitem__(key)


for _model_type, (_model, _processor, _) in ARCHITECTURES.items():
    AutoConfig.register(_model_type, _model.config_class)
    AutoModel.register(_model.config_class, _model)
    AutoProcessor.register(_model.config_class, _processor)
PIPELINE_REGISTRY.register_pipeline(
    TASK, WordSenseDisambiguationPipeline, pt_model=AutoModel, default=_TaskDefault(model=None), type="text"
)
