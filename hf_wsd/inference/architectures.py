"""Each kind of model, with the processor that feeds it and the ranker that predicts with it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from transformers import PreTrainedConfig

from ..errors import WSDError
from ..modeling import DisentangledBiEncoderForWSD, PconanForWSD, WSDModel
from ..processing import DisentangledBiEncoderProcessor, PconanProcessor, WSDProcessor
from .bi_encoder import BiEncoderRanker
from .pconan import PconanRanker
from .prediction import Ranker


class Architecture(NamedTuple):
    model: type[WSDModel]
    processor: type[WSDProcessor]
    ranker: Callable[[Any], Ranker]


#: By `model_type`.
ARCHITECTURES = {
    architecture.model.config_class.model_type: architecture
    for architecture in (
        Architecture(DisentangledBiEncoderForWSD, DisentangledBiEncoderProcessor, BiEncoderRanker),
        Architecture(PconanForWSD, PconanProcessor, PconanRanker),
    )
}


def architecture_of(config: PreTrainedConfig) -> Architecture:
    if config.model_type not in ARCHITECTURES:
        raise WSDError(
            f"{config.name_or_path or 'This'} is a {config.model_type} model, not a WSD model. "
            "Train one with `hf-wsd train`."
        )
    return ARCHITECTURES[config.model_type]


def check_pair(model: WSDModel, processor: WSDProcessor) -> None:
    needed = architecture_of(model.config).processor
    if not isinstance(processor, needed):
        raise WSDError(f"A {type(model).__name__} needs a {needed.__name__}, not a {type(processor).__name__}.")
