"""Settings of the disentangled bi-encoder."""

import copy
from typing import Any

from transformers import AutoConfig, PreTrainedConfig
from transformers.configuration_utils import SubConfigSpec

from ...errors import WSDError
from ..backbones import LAYERS
from ..base import WSDConfig

_TUNINGS = ("full", "adapters", "frozen")
_CHOICES = {
    "context_tuning": _TUNINGS,
    "gloss_tuning": _TUNINGS,
    "target_pooling": ("mean", "first"),
    "gloss_pooling": ("mean", "first"),
    "similarity": ("dot", "cosine"),
}
#: The settings that no weight depends on, which a trained model may therefore change.
ADJUSTABLE_SETTINGS = (
    *("alpha", "beta", "frozen_dropout", "related_dropout", "projection_dropout", "head_noise"),
    *("prediction_prior_factor", "prediction_unseen_bonus", "temperature", "reading_weight"),
)
#: How the names of weights start in format 1, and how they start now.
FORMAT_1_NAMES = {
    "file_vectors": "fields.vectors",
    "log_scale": "similarity.log_scale",
    "prior_weight": "prior.weight",
    "gloss_mean": "gloss_centre.mean",
    "example_mean": "links.example_centre.mean",
    "examples.": "links.examples.",
    "related.": "links.related.",
}


class DisentangledBiEncoderConfig(WSDConfig):
    """The defaults are the paper's model. `docs/model.md` explains each setting, under the part that it belongs to."""

    model_type = "disentangled_bi_encoder"
    sub_configs_defaults = {  # noqa: RUF012
        "context_config": SubConfigSpec(config_class=AutoConfig, model_type="bert"),
        "gloss_config": SubConfigSpec(config_class=AutoConfig, model_type="bert", optional=True),
    }

    # The encoders. `gloss_config` is by default a copy of `context_config`, and None if the encoder is shared.
    context_config: Any = None
    gloss_config: Any = None
    share_encoder: bool = False

    # `Tower`: what is tuned, and how subwords are pooled.
    context_tuning: str = "full"
    gloss_tuning: str = "full"
    frozen_layers: int = 0
    frozen_dropout: float = 0.0
    adapter_rank: int = 32
    adapter_alpha: float = 32.0
    target_pooling: str = "mean"
    gloss_pooling: str = "first"

    # `DisentanglingHead`. `num_factors` is the paper's S.
    use_head: bool = True
    head_rank: int | None = None
    num_factors: int = 3
    delta: float = 1e-3
    head_noise: bool = True

    # `Similarity`.
    alpha: float = 0.5
    beta: float = 0.5
    similarity: str = "dot"
    initial_scale: float = 15.0

    # Parts that the paper lacks, each left out at 0 or False: a residual MLP in `OutputLayers`, `Centre`,
    # `SemanticFields`, `LinkedSenses` and `FrequencyPrior`.
    projection_size: int = 0
    projection_dropout: float = 0.0
    center_glosses: bool = False
    lexicographer_files: int = 0
    link_rank: int = 0
    example_layers: int = 8
    related_dropout: float = 0.1
    frequency_prior: bool = False

    # `Calibration`, and how much the scores count when tagging chooses a word's lemma and part of speech.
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
