"""What Hugging Face users expect of any model."""

import shutil

import pytest
import torch
from safetensors.torch import load_file
from tiny import (
    ADAPTED,
    FAMILIES,
    PCONAN_FAMILIES,
    arbitrary_records,
    new_model,
    new_pconan,
    new_processor,
    pconan_processor,
    shaken,
)
from transformers import AutoModel

from hf_wsd import WSDError

RECORDS = arbitrary_records()[:2]
FROZEN_CONTEXT = ADAPTED | {"context_tuning": "frozen", "gloss_tuning": "adapters"}


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        *((family, ADAPTED) for family in FAMILIES),
        ("bert", FROZEN_CONTEXT),
        *((family, None) for family in PCONAN_FAMILIES),
    ],
)
def test_hidden_states_attentions_and_tuples(family, settings, backbones):
    folder = backbones(family)
    model = shaken(new_pconan(folder) if settings is None else new_model(folder, **settings)).eval()
    batch = (pconan_processor if settings is None else new_processor)(folder)(RECORDS)
    plain, (rows, length) = model(**batch), batch[model.main_input_name].shape
    assert plain.hidden_states is plain.attentions is None
    for _ in range(2):
        output = model(**batch, output_hidden_states=True, output_attentions=True)
        assert [layer.shape for layer in output.hidden_states] == [(rows, length, 32)] * 4
        assert [layer.shape for layer in output.attentions] == [(rows, 2, length, length)] * 3
        torch.testing.assert_close(output.logits, plain.logits, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(model(**batch, return_dict=False)[:2], (plain.loss, plain.logits))


def test_the_bi_encoders_hidden_states_are_the_stock_encoders(backbone, processor):
    batch = processor(RECORDS)
    stock = AutoModel.from_pretrained(backbone)(
        batch["context_input_ids"], batch["context_attention_mask"], output_hidden_states=True
    )
    output = new_model(backbone, **ADAPTED).eval()(**batch, output_hidden_states=True)
    torch.testing.assert_close(output.hidden_states, stock.hidden_states)


def test_a_backbone_with_only_bin_weights_loads_and_other_pickles_do_not(backbone, tmp_path):
    shutil.copytree(backbone, tmp_path, dirs_exist_ok=True)
    weights = load_file(tmp_path / "model.safetensors")
    torch.save(weights, tmp_path / "pytorch_model.bin")
    (tmp_path / "model.safetensors").rename(tmp_path / "unused")
    torch.testing.assert_close(new_pconan(tmp_path).encoder.state_dict(), new_pconan(backbone).encoder.state_dict())
    torch.save(weights | {"extra": range(3)}, tmp_path / "pytorch_model.bin")
    with pytest.raises(WSDError, match="Cannot load the backbone"):
        new_pconan(tmp_path)
