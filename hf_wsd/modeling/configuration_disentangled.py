"""Settings of the disentangled bi-encoder."""

import copy
from typing import Any

from transformers import AutoConfig, PreTrainedConfig
from transformers.configuration_utils import SubConfigSpec

from ..errors import WSDError
from .backbones import LAYERS
from .base import WSDConfig

_TUNINGS = ("full", "adapters", "frozen")
_CHOICES = {
    "context_tuning": _TUNINGS,
    "gloss_tuning": _TUNINGS,
    "target_pooling": ("mean", "first"),
    "gloss_pooling": ("mean", "first"),
    "similarity": ("dot", "cosine"),
}


class DisentangledBiEncoderConfig(WSDConfig):
    """The defaults are the paper's model. `docs/model.md` gives the reason for each setting.

    Args:
        context_config: The context encoder's config.
        gloss_config: The gloss encoder's. By default a copy of `context_config`; None if it is shared.
        share_encoder: One encoder serves both sides.
        context_tuning, gloss_tuning: `full`, `adapters` (LoRA) or `frozen`. A frozen side of a shared
            encoder runs without the other side's adapters.
        frozen_layers: This many lower layers, and the embeddings with them, stay frozen on a tuned side.
        frozen_dropout: Dropout between the frozen and the tuned layers.
        adapter_rank, adapter_alpha: LoRA's rank and scale.
        target_pooling, gloss_pooling: The `mean` of the subwords, or the `first`.
        center_glosses: Subtract the mean gloss vector, which `WSDTrainer` measures before it starts.
        lexicographer_files: Learn a vector for each of this many WordNet semantic fields (45, or 0).
        link_rank: Above 0, a sense also draws on its examples and related senses, through maps of this rank.
        example_layers: Examples are read by this many layers of the context encoder, without adapters.
        related_dropout: The share of senses that training shows without related senses, as a glossary's are.
        projection_size, projection_dropout: The width of a residual MLP on each side, or 0 for none; its dropout.
        use_head: Use the disentangling heads. Without them this is a plain bi-encoder.
        head_rank: None for full maps with a random start; a rank for small maps that start as the identity.
        num_factors: S, the number of vectors that make up Σ.
        delta: δ, which is added to Σ's diagonal and is Λ's floor.
        head_noise: Sample z in training. Prediction never samples.
        alpha, beta: The weights of the general and the disentangled score.
        similarity: `dot` for inner products, or `cosine` with a learned scale.
        initial_scale: Where that scale starts.
        frequency_prior: Add w × log(tag count + 0.5) to each score, with a learned w.
        prediction_prior_factor: Multiplies w outside training, since the counts fit SemCor best.
        prediction_unseen_bonus: Added outside training to the score of a sense with no count. Training seldom or
            never rewards such a sense, so the model underrates it.
        temperature: Divides the scores outside training, to calibrate the probabilities.
        reading_weight: How much a reading's best score counts, beside the target finder's logit, when tagging chooses
            a lemma, part of speech and span. It needs a model that was trained against other words' senses.
    """

    model_type = "disentangled_bi_encoder"
    sub_configs_defaults = {  # noqa: RUF012
        "context_config": SubConfigSpec(config_class=AutoConfig, model_type="bert"),
        "gloss_config": SubConfigSpec(config_class=AutoConfig, model_type="bert", optional=True),
    }

    context_config: Any = None
    gloss_config: Any = None
    share_encoder: bool = False
    context_tuning: str = "full"
    gloss_tuning: str = "full"
    frozen_layers: int = 0
    frozen_dropout: float = 0.0
    adapter_rank: int = 32
    adapter_alpha: float = 32.0
    target_pooling: str = "mean"
    gloss_pooling: str = "first"
    center_glosses: bool = False
    lexicographer_files: int = 0
    link_rank: int = 0
    example_layers: int = 8
    related_dropout: float = 0.1
    projection_size: int = 0
    projection_dropout: float = 0.0
    use_head: bool = True
    head_rank: int | None = None
    num_factors: int = 3
    delta: float = 1e-3
    head_noise: bool = True
    alpha: float = 0.5
    beta: float = 0.5
    similarity: str = "dot"
    initial_scale: float = 15.0
    frequency_prior: bool = False
    prediction_prior_factor: float = 0.5
    prediction_unseen_bonus: float = 0.0
    temperature: float = 1.0
    reading_weight: float = 0.0

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        if self.share_encoder:
            self.gloss_config = None
        elif self.gloss_config is None or self.gloss_config is self.context_config:
            self.gloss_config = copy.deepcopy(self.context_config)
        self._check()

    @classmethod
    def check_backbone(cls, encoder: PreTrainedConfig) -> None:
        if encoder.model_type not in LAYERS:
            raise WSDError(
                f"A backbone of type {encoder.model_type!r} is not supported. Use one of: {', '.join(LAYERS)}."
            )

    def _check(self) -> None:
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise WSDError(f"{name} is {getattr(self, name)!r}. Use one of: {', '.join(choices)}.")
        for encoder in filter(None, (self.context_config, self.gloss_config)):
            self.check_backbone(encoder)
            if encoder.hidden_size != self.hidden_size:
                raise WSDError("The context and gloss encoders need the same hidden_size.")
            if not 0 <= self.frozen_layers < encoder.num_hidden_layers:
                raise WSDError(
                    f"frozen_layers is {self.frozen_layers}, and the backbone has {encoder.num_hidden_layers}. "
                    "To freeze a whole side, set context_tuning or gloss_tuning to 'frozen'."
                )
        tunings = {self.context_tuning, self.gloss_tuning}
        if self.share_encoder and "full" in tunings and len(tunings) > 1:
            raise WSDError(
                "A shared encoder that one side tunes in full changes for the other side too. "
                "Set both tunings to 'full', or share_encoder to False."
            )
        if self.link_rank:
            fixed = self.frozen_layers if self.context_tuning == "full" else self.context_config.num_hidden_layers
            if not (self.center_glosses and 0 < self.example_layers <= fixed):
                raise WSDError(
                    f"link_rank needs center_glosses, and example_layers above 0 and within the {fixed} layers "
                    "whose own weights training leaves alone."
                )
        if self.temperature <= 0 or self.reading_weight < 0:
            raise WSDError("temperature must be above 0, and reading_weight at least 0.")
        if self.delta <= 0 or not 1 <= self.num_factors <= self.hidden_size:
            raise WSDError("delta must be above 0, and num_factors between 1 and the hidden size.")
