"""Run as a script, this takes one update for each model and saves the weights."""

import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file
from tiny import (
    ADAPTED,
    ONE_PLAIN_STEP,
    QUIET,
    arbitrary_records,
    launch,
    new_model,
    new_pconan,
    new_processor,
    pconan_processor,
    shaken,
)

from hf_wsd import WSDTrainer, WSDTrainingArguments


def one_update(backbone, folder, accumulation, **changes):
    """Return each model's change of weights. Noise is off, so that the processes' own seeds do not matter."""
    pairs = {
        "bi-encoder": (new_model(backbone, **ADAPTED, head_noise=False), new_processor(backbone)),
        "pconan": (new_pconan(backbone), pconan_processor(backbone)),
    }
    updates = {}
    for name, (model, processor) in pairs.items():
        before = {key: weight.clone() for key, weight in shaken(model).named_parameters() if weight.requires_grad}
        settings = {"per_device_train_batch_size": 2, "gradient_accumulation_steps": accumulation, "use_cpu": True}
        settings |= {"perturbation_noise": 0, "perturbation_epsilon": 1} | changes
        args = WSDTrainingArguments(folder, **QUIET, **ONE_PLAIN_STEP, **settings)
        WSDTrainer(model, args, train_dataset=arbitrary_records(), processing_class=processor).train()
        updates[name] = torch.cat([(model.get_parameter(key) - old).detach().flatten() for key, old in before.items()])
    return updates


@pytest.mark.slow
def test_two_processes_update_as_one_that_accumulates_their_batches(backbone, tmp_path):
    launch(__file__, backbone, tmp_path)
    alone = one_update(backbone, tmp_path, accumulation=4)
    plain = one_update(backbone, tmp_path, accumulation=4, kl_weight=0, perturbation_weight=0)
    for name, update in load_file(tmp_path / "updates.safetensors").items():
        assert (update - alone[name]).norm() < 1e-3 * (plain[name] - alone[name]).norm()


if __name__ == "__main__":
    weights = one_update(*sys.argv[1:], accumulation=2)
    if torch.distributed.get_rank() == 0:
        save_file(weights, Path(sys.argv[2], "updates.safetensors"))
