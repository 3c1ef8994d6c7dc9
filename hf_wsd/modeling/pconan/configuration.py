"""Settings of Pconan."""

from typing import Any

from transformers import AutoConfig, PreTrainedConfig
from transformers.configuration_utils import SubConfigSpec

from ..base import WSDConfig
from .constrained_encoder import check_constrainable


class PconanConfig(WSDConfig):
    """The mask rules, the positions and the lengths are settings of `PconanProcessor`, which builds them.

    Args:
        encoder_config: The backbone's config.
        freeze_embeddings: Leave the word embeddings as they are. In a small backbone they are half the weights.
    """

    model_type = "pconan"
    sub_configs_defaults = {"encoder_config": SubConfigSpec(config_class=AutoConfig, model_type="bert")}  # noqa: RUF012

    encoder_config: Any = None
    freeze_embeddings: bool = False

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        self.check_backbone(self.encoder_config)

    @classmethod
    def check_backbone(cls, encoder: PreTrainedConfig) -> None:
        check_constrainable(encoder)
