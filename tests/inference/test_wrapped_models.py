"""Models that were compiled, given adapters, or loaded in half precision."""

import copy

import pytest
import torch
from peft import LoraConfig, get_peft_model
from tiny import (
    LINKED,
    PCONAN_FAMILIES,
    TASK,
    candidate_scores,
    needs_int8,
    new_model,
    new_pconan,
    new_processor,
    pconan_processor,
    record,
    shaken,
)
from transformers import pipeline

from hf_wsd import WSDError

BAT = record("a bat flew over the bank", "bat", pos="NOUN")
PRECISIONS = ["fp32", "bf16", "fp16", pytest.param("int8", marks=needs_int8)]


def scores(model, processor, precision="fp32"):
    return candidate_scores(pipeline(TASK, model, processor=processor, precision=precision)(BAT, top_k=9)[0])


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("whole", [True, False])
def test_a_compiled_model_gives_the_same_scores_and_stays_as_it_was(wsd, precision, whole):
    model = copy.deepcopy(wsd.model)
    before = [(name, type(module)) for name, module in model.named_modules()]
    encoder = model.context_encoder
    if not whole:
        model.context_encoder = torch.compile(encoder, backend="eager")
    compiled = torch.compile(model, backend="eager") if whole else model
    assert scores(compiled, wsd.processor, precision) == pytest.approx(
        scores(wsd.model, wsd.processor, precision), 1e-4
    )
    model.context_encoder = encoder
    assert [(name, type(module)) for name, module in model.named_modules()] == before


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("is_pconan", [False, True])
def test_merging_or_disabling_an_adapter_means_the_same_at_any_precision(backbone, is_pconan, precision):
    shared = {"share_encoder": True, "context_tuning": "adapters", "gloss_tuning": "frozen", "similarity": "cosine"}
    base = shaken(new_pconan(backbone)) if is_pconan else new_model(backbone, **shared)
    processor = (pconan_processor if is_pconan else new_processor)(backbone)
    plain = scores(base, processor, precision)
    settings = LoraConfig(r=4, lora_alpha=64, target_modules=["query", "value"])
    model = shaken(get_peft_model(base.requires_grad_(False), settings, adapter_name="mine"))
    wsd = pipeline(TASK, model, processor=processor, precision=precision)
    adapted = candidate_scores(wsd(BAT, top_k=9)[0])
    assert adapted != pytest.approx(plain, abs=3e-3)
    with model.disable_adapter():
        assert candidate_scores(wsd(BAT, top_k=9)[0]) == pytest.approx(plain, abs=1e-3)
    model.merge_adapter()
    assert candidate_scores(wsd(BAT, top_k=9)[0]) == pytest.approx(adapted, abs=1e-3)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("family", [None, *PCONAN_FAMILIES])
def test_half_precision_weights_score_as_full_ones_do(family, dtype, backbone, backbones):
    if family is None:  # Some senses of "bat" have no example, and so a zero vector.
        model, processor = new_model(backbone, **LINKED), new_processor(backbone, sense_links=True)
    else:
        model, processor = new_pconan(backbones(family)), pconan_processor(backbones(family))
    exact = scores(shaken(model), processor)
    for precision in ("auto", "bf16", "fp16"):
        assert scores(model.to(dtype), processor, precision) == pytest.approx(exact, abs=0.03)


def test_a_score_that_is_not_finite_is_never_an_answer(either_wsd):
    model = copy.deepcopy(either_wsd.model)
    model.get_input_embeddings().weight.data.fill_(torch.nan)
    with pytest.raises(WSDError, match="record 0: the model's scores for 'bat' are not finite"):
        scores(model, either_wsd.processor)


def test_assigning_a_model_or_a_processor_takes_effect(wsd, backbone):
    copied, model, processor = copy.copy(wsd), shaken(new_pconan(backbone)), pconan_processor(backbone)
    copied.model = model
    with pytest.raises(WSDError, match="needs a PconanProcessor"):
        copied(BAT)
    copied.processor = processor
    assert candidate_scores(copied(BAT, top_k=9, num_workers=2)[0]) == scores(model, processor)
