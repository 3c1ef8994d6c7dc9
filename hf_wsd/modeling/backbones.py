"""Building and loading the encoder families that the models stand on."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import nn
from transformers import AutoConfig, AutoModel, PreTrainedConfig, PreTrainedModel

from ..errors import WSDError, loading, suggestion

#: Where each of the bi-encoder's families keeps its list of layers.
LAYERS = {
    "bert": "encoder.layer",
    "roberta": "encoder.layer",
    "xlm-roberta": "encoder.layer",
    "mpnet": "encoder.layer",
    "modernbert": "layers",
}
#: What the families call the parts of a layer that follow its attention.
MLP = ("intermediate", "output", "mlp")
HUB_OPTIONS = ("revision", "cache_dir", "token", "local_files_only", "force_download")


def load_backbone_config(
    name: str | Path, check: Callable[[PreTrainedConfig], None], hub_options: dict[str, Any]
) -> PreTrainedConfig:
    with loading("backbone", name):
        config = AutoConfig.from_pretrained(name, trust_remote_code=False, **hub_options)
    check(config)
    return config


def load_backbone(
    name: str | Path, check: Callable[[PreTrainedConfig], None], settings: dict[str, Any], hub_options: dict[str, Any]
) -> PreTrainedModel:
    """Load pretrained weights in fp32, if the config passes `check`. `settings` overrides its fields."""
    config = load_backbone_config(name, check, hub_options)
    with loading("backbone", name):
        for field, value in settings.items():
            if not hasattr(config, field):
                raise WSDError(f"{name} has no setting {field!r}.{suggestion(field, config.to_dict())}")
            setattr(config, field, value)
        return _without_pooler(AutoModel.from_pretrained(name, config=config, dtype=torch.float32, **hub_options))


def build_backbone(config: PreTrainedConfig) -> PreTrainedModel:
    return _without_pooler(AutoModel.from_config(config))


def _without_pooler(backbone: Any) -> PreTrainedModel:
    if hasattr(backbone, "pooler"):
        backbone.pooler = None  # Parameters that get no gradient break distributed training.
    return backbone


def layers_of(backbone: PreTrainedModel) -> nn.ModuleList:
    layers = backbone.get_submodule(LAYERS[backbone.config.model_type])
    assert isinstance(layers, nn.ModuleList)
    return layers


@contextmanager
def showing_attention(backbone: PreTrainedModel, wanted: bool) -> Iterator[None]:
    """Switch to eager attention for a while, if its weights are `wanted`. The faster kinds never build them."""
    before = backbone.config._attn_implementation
    if not wanted or before == "eager":
        yield
        return
    backbone.set_attn_implementation("eager")
    try:
        yield
    finally:
        backbone.set_attn_implementation(before)
