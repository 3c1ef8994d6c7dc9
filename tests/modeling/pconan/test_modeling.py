import pytest
import torch
from tiny import PCONAN_FAMILIES, arbitrary_records, new_pconan, pconan_processor, record, shaken
from transformers import AutoConfig, AutoModel, GPT2Config

from hf_wsd import DisentangledBiEncoderForWSD, PconanConfig, PconanForWSD, PconanProcessor, WSDError
from hf_wsd.modeling.pconan.roles import Role

ATTENTIONS = [(family, "eager") for family in PCONAN_FAMILIES] + [(family, "sdpa") for family in PCONAN_FAMILIES[:3]]
SCHEMES = [(family, positions) for family in PCONAN_FAMILIES for positions in ("sequential", "restarted")]
SCHEMES += [(family, "relative") for family in PCONAN_FAMILIES[3:]]
CANDIDATES = [
    {"sense": "slope", "definition": "sloping land", "examples": ["up on the bank"]},
    {"sense": "firm", "definition": "a place for money", "examples": ["he ran a bank"]},
    {"sense": "row", "definition": "a long row of lights"},
]
RECORD = {
    "text": "a bank near the dentist",
    "targets": [{"start": 2, "end": 6, "candidates": CANDIDATES}, {"start": 16, "end": 23}],
}
#: For each rule, a segment that reads and one that the rule hides from it.
HIDDEN = [
    ("a", "context", "example 2"),
    ("b", "definition 1", "example 2"),
    ("b", "context definition", "example 1"),
    ("c", "example 1", "definition 2"),
    ("c", "example 1", "context definition"),
    ("d", "example 1", "example 2"),
]


def model_with(backbone, attention):
    model = new_pconan(backbone).eval()
    model.encoder.set_attn_implementation(attention)
    assert model.encoder.config._attn_implementation == attention
    return model


def segments(batch):
    roles, index = batch["roles"][0], torch.arange(batch["roles"].shape[1])
    number = (index[:, None] >= batch["candidate_places"][0]).sum(1)
    named = {f"{role.name.lower()} {nth}": (roles == role) & (number == nth) for role in Role for nth in (1, 2)}
    context = (roles >= Role.CONTEXT) & (roles <= Role.CLOSE)
    return named | {"context": context, "context definition": roles == Role.CONTEXT_DEFINITION}


@pytest.mark.parametrize(("family", "attention"), ATTENTIONS)
@torch.no_grad()
def test_each_rule_hides_its_segment_and_no_other_rule_does(family, attention, backbones):
    model, processor = model_with(backbones(family, 1), attention), pconan_processor(backbones(family, 1))

    def effect(reader, changed):
        batch = processor(RECORD)
        where = segments(batch)
        assert where[reader].any()
        before = model(**batch, output_hidden_states=True).last_hidden_state
        batch["input_ids"][0, where[changed]] = 300
        after = model(**batch, output_hidden_states=True).last_hidden_state
        return (after - before)[0, where[reader]].abs().max()

    for processor.positions in ["sequential", "relative"] if "deberta" in family else ["sequential"]:
        for rule, reader, changed in HIDDEN:
            for processor.mask_rules in (rule, "abcd"):
                assert effect(reader, changed) == 0
            processor.mask_rules = "abcd".replace(rule, "")
            assert effect(reader, changed) > 1e-3
        processor.mask_rules = "abcd"
        assert effect("definition 1", "example 1") > 1e-3


@pytest.mark.parametrize(("family", "attention"), ATTENTIONS)
@torch.no_grad()
def test_with_no_rule_and_sequential_positions_it_is_the_stock_backbone(family, attention, backbones):
    model, stock = model_with(backbones(family), attention), AutoModel.from_pretrained(backbones(family))
    processor = pconan_processor(backbones(family), positions="sequential", mask_rules="")
    batch = processor(RECORD)
    real = batch["roles"] != Role.PADDING
    types = {"token_type_ids": batch["token_type_ids"]} if family in ("bert", "roberta") else {}
    expected = stock(batch["input_ids"], attention_mask=real.long(), **types).last_hidden_state
    output = model(**batch, output_hidden_states=True)
    assert not real.all()
    torch.testing.assert_close(output.last_hidden_state[real], expected[real])
    colon = processor.tokenizer.encode("a :", add_special_tokens=False)[-1]
    markers = expected[0, batch["input_ids"][0] == colon][[0, 2, 4]]  # Definitions and examples come in turn.
    torch.testing.assert_close(output.logits[0], markers @ model.scorer.weight[0])


@pytest.mark.parametrize("family", PCONAN_FAMILIES)
@torch.no_grad()
def test_the_backbone_obeys_the_positions(family, backbones):
    model, batch = new_pconan(backbones(family)).eval(), pconan_processor(backbones(family))(RECORD)
    name = "relative_positions" if "deberta" in family else "position_ids"
    assert (model(**batch).logits - model(**{**batch, name: batch[name] * 2}).logits).abs().max() > 1e-4


@pytest.mark.parametrize(("family", "positions"), SCHEMES)
@torch.no_grad()
def test_padding_and_batching_change_no_score(family, positions, backbones):
    model = shaken(new_pconan(backbones(family))).eval()
    processor = pconan_processor(backbones(family), positions=positions)
    alone = model(**processor(RECORD)).logits[0]
    together = model(**processor([*arbitrary_records()[:2], RECORD])).logits[-2]
    torch.testing.assert_close(together[:3], alone)
    assert together.softmax(0)[3:].sum() == 0


@pytest.mark.parametrize("family", PCONAN_FAMILIES)
@pytest.mark.parametrize("max_length", [None, 90])
@torch.no_grad()
def test_with_restarted_positions_candidate_order_changes_no_score(family, max_length, backbones, wordnet):
    model = shaken(new_pconan(backbones(family))).eval()
    processor = pconan_processor(backbones(family), positions="restarted", max_context_length=20, max_length=max_length)
    keys = [sense.key for sense in wordnet.senses("bank", "NOUN")]
    order = torch.randperm(len(keys), generator=torch.Generator().manual_seed(0))
    batches = [
        processor(record("a bank", "bank", candidates=candidates)) for candidates in (keys, [keys[i] for i in order])
    ]
    assert (len(batches[0]["input_ids"]) > 1) == bool(max_length)
    plain, shuffled = (model(**batch).logits[0] for batch in batches)
    torch.testing.assert_close(shuffled, plain[order])
    assert len(plain.unique()) == len(keys)


@pytest.mark.parametrize("family", PCONAN_FAMILIES)
@torch.no_grad()
def test_bf16_is_close_to_fp32(family, backbones):
    model, batch = new_pconan(backbones(family)).eval(), pconan_processor(backbones(family))(RECORD)
    with torch.autocast("cpu", torch.bfloat16):
        rounded = model(**batch).logits
    torch.testing.assert_close(rounded, model(**batch).logits, atol=0.01, rtol=0)


@pytest.mark.parametrize("family", PCONAN_FAMILIES)
@pytest.mark.parametrize("frozen", [False, True])
def test_saves_and_loads_whole_and_every_trainable_weight_learns(family, frozen, backbones, tmp_path):
    model = shaken(new_pconan(backbones(family), freeze_embeddings=frozen)).eval()
    batch = pconan_processor(backbones(family))(arbitrary_records()[:2])
    model.save_pretrained(tmp_path)
    loaded, info = AutoModel.from_pretrained(tmp_path, output_loading_info=True)
    assert not any(info.values())
    torch.testing.assert_close(loaded(**batch).logits, model(**batch).logits)
    loaded(**batch).loss.backward()
    assert [name for name, weight in loaded.named_parameters() if weight.grad is None] == [
        name for name, weight in loaded.named_parameters() if frozen and weight is loaded.get_input_embeddings().weight
    ]


def test_backbones_that_would_ignore_the_constraints_are_refused(backbones, saved_model):
    for start in (PconanForWSD, PconanProcessor):
        with pytest.raises(WSDError, match="MPNet's relative bias ignores the positions"):
            start.from_encoder_pretrained(backbones("mpnet"))
    with pytest.raises(WSDError, match="convolution"):
        PconanConfig(encoder_config=AutoConfig.for_model("deberta-v2", relative_attention=True, conv_kernel_size=3))
    with pytest.raises(WSDError, match="gpt2 backbone"):
        PconanConfig(encoder_config=GPT2Config())
    with pytest.raises(WSDError, match="takes no relative positions"):
        new_pconan(backbones("bert"))(**pconan_processor(backbones("bert"), positions="relative")(RECORD))
    with pytest.raises(WSDError, match="disentangled_bi_encoder model, not a saved pconan model"):
        PconanForWSD.from_pretrained(saved_model)
    with pytest.raises(WSDError, match="'deberta' is not supported"):
        DisentangledBiEncoderForWSD.from_encoder_pretrained(backbones("deberta"))
