import copy

import pytest
import torch
from tiny import ADAPTED, FAMILIES, arbitrary_records, needs_int8, new_model, new_processor, shaken, tokens

from hf_wsd.runtime.int8 import Int8Linear, int8_works
from hf_wsd.runtime.precision import autocast, resolve_precision
from hf_wsd.runtime.reduced_precision import prediction_view


@needs_int8
@pytest.mark.parametrize("bias", [False, True])
def test_whole_numbers_at_the_limits_multiply_exactly(bias):
    generator = torch.Generator().manual_seed(0)
    weight = torch.randint(-63, 64, (5, 64), generator=generator).float()
    x = torch.randint(-100, 156, (2, 3, 64), generator=generator).float()
    weight[:, :4], x[..., :4], x[..., 4] = 63, 155, -100  # The largest sums that 16 bits must hold.
    offset = torch.arange(5.0) if bias else None
    assert torch.equal(Int8Linear(weight, offset)(x), torch.nn.functional.linear(x, weight, offset))


@needs_int8
def test_a_token_is_rounded_apart_from_its_batch():
    torch.manual_seed(0)
    linear, x = Int8Linear(torch.randn(8, 16), torch.randn(8)), torch.randn(1, 16)
    together = linear(torch.cat([x, 1000 * x, 0 * x]))
    torch.testing.assert_close(together[:1], linear(x))
    assert together.isfinite().all()


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("precision", ["bf16", "fp16", pytest.param("int8", marks=needs_int8)])
@torch.no_grad()
def test_a_view_is_close_to_the_model_on_each_side_and_leaves_it_alone(family, precision, backbones):
    model = shaken(new_model(backbones(family), **ADAPTED)).eval()
    batch = new_processor(backbones(family))(arbitrary_records())
    inputs = batch["context_input_ids"], batch["context_attention_mask"]
    adapted, plain = tokens(model, "context", *inputs), tokens(model, "gloss", *inputs)
    view = prediction_view(model, precision)
    with autocast(precision, model.device):
        pairs = (tokens(view, "context", *inputs), adapted), (tokens(view, "gloss", *inputs), plain)
    for rounded, exact in pairs:
        assert 0 < torch.dist(rounded, exact) < torch.dist(adapted, plain) / 3
    assert torch.equal(tokens(model, "context", *inputs), adapted)


def test_auto_does_not_choose_int8_where_its_operators_fail(wsd, monkeypatch):
    def missing(*_):
        raise RuntimeError("no such operator")

    monkeypatch.setattr(torch.ops.onednn, "qlinear_prepack", missing)
    monkeypatch.setattr("hf_wsd.runtime.precision.int8_works", int8_works.__wrapped__)
    monkeypatch.setattr("hf_wsd.runtime.precision.has_fast_bf16", lambda _: False)
    monkeypatch.setattr("hf_wsd.runtime.precision._MIN_WIDTH_TO_REDUCE", 1)
    assert resolve_precision("auto", copy.deepcopy(wsd.model).cpu()) == "fp32"
