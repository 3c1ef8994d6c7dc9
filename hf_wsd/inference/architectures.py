"""Each kind of model, with the processor that feeds it and the scorer that predicts with it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from ..errors import WSDError
from ..inventory import Sense
from ..modeling import DisentangledBiEncoderForWSD, PconanForWSD
from ..processing import DisentangledBiEncoderProcessor, PconanProcessor, ResolvedTarget
from .bi_encoder_scorer import BiEncoderScorer
from .pconan_scorer import PconanScorer
from .vector_cache import VectorCache


class Scorer(Protocol):
    def share_caches(self, caches: Mapping[str, VectorCache]) -> None:
        """Take over whatever of use training has computed."""

    def store_senses(self, model: Any, senses: Iterable[Sense], precision: str, progress: bool) -> None:
        """Put on disk what tagging would compute for these senses, or raise an error that says why not."""

    def reading_weight(self, model: Any) -> float:
        """Return how much the model's logits count, beside the target finder's, in the choice between readings."""

    def __call__(
        self,
        model: Any,
        passages: Sequence[tuple[str, list[ResolvedTarget]]],
        precision: str,
        batch_size: int | None,
        progress: bool,
        advance: Callable[[float], object],
    ) -> list[list[float]]:
        """Return the candidates' logits for each target that `needs_scores`, counting through the passages.

        `advance` is called after each pass with the share of the work that it did.
        """


class Architecture(NamedTuple):
    model: Any
    processor: Any
    scorer: Callable[[Any], Scorer]


#: By `model_type`.
ARCHITECTURES = {
    architecture.model.config_class.model_type: architecture
    for architecture in (
        Architecture(DisentangledBiEncoderForWSD, DisentangledBiEncoderProcessor, BiEncoderScorer),
        Architecture(PconanForWSD, PconanProcessor, PconanScorer),
    )
}


def architecture_of(config: Any) -> Architecture:
    if config.model_type not in ARCHITECTURES:
        raise WSDError(
            f"{config.name_or_path or 'This'} is a {config.model_type} model, not a WSD model. "
            "Train one with `hf-wsd train`."
        )
    return ARCHITECTURES[config.model_type]


def check_pair(model: Any, processor: Any) -> None:
    needed = architecture_of(model.config).processor
    if not isinstance(processor, needed):
        raise WSDError(f"A {type(model).__name__} needs a {needed.__name__}, not a {type(processor).__name__}.")
