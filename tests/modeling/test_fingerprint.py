import pytest
import torch
from tiny import ADAPTED, new_model

from hf_wsd.modeling.fingerprint import fingerprint


def matrix(model):
    return model.context_encoder.encoder.layer[0].output.dense.weight.data


@pytest.mark.parametrize(
    "change",
    [
        lambda model: matrix(model).neg_(),
        lambda model: matrix(model).mul_(2),
        lambda model: matrix(model).copy_(matrix(model).flip(0)),
        lambda model: model.gloss_centre.mean.add_(1),
        lambda model: setattr(model.context_encoder.config, "layer_norm_eps", 0.1),
        lambda model: model.context_encoder.encoder.layer[2].output.dense.enable_adapters(False),
        lambda model: model.to(torch.bfloat16),
    ],
)
def test_whatever_changes_the_results_changes_the_fingerprint(backbone, change):
    model = new_model(backbone, **ADAPTED)
    before = fingerprint(model)
    assert fingerprint(new_model(backbone, **ADAPTED)) == before
    change(model)
    assert fingerprint(model) != before
