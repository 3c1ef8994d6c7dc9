import copy
import json
import shutil

import pytest
import torch
from tiny import ADAPTED, FAMILIES, arbitrary_records, new_model, new_processor, record, shaken, tokens
from transformers import AutoConfig, AutoModel, AutoTokenizer, GPT2Config

from hf_wsd import DisentangledBiEncoderConfig, DisentangledBiEncoderForWSD, WSDError
from hf_wsd.modeling.views import upper_layers

TUNINGS = [
    {},
    {"use_head": False, "share_encoder": True},
    {"frozen_layers": 2, "target_pooling": "first"},
    {"context_tuning": "frozen", "gloss_tuning": "frozen"},
    {"context_tuning": "adapters", "gloss_tuning": "adapters", "adapter_rank": 2},
    {"context_tuning": "frozen", "gloss_tuning": "adapters", "share_encoder": True, "frozen_layers": 1},
    ADAPTED,
]


@pytest.fixture(scope="module")
def batch(processor):
    return processor(arbitrary_records()[:3])


@pytest.mark.parametrize("family", FAMILIES)
@torch.no_grad()
def test_scores_are_the_papers_formula_on_stock_encoders(family, backbones, wordnet):
    folder = backbones(family)
    model, stock, tokenizer = (
        new_model(folder).eval(),
        AutoModel.from_pretrained(folder),
        AutoTokenizer.from_pretrained(folder),
    )

    def encode(text, limit):
        ids = tokenizer(text, add_special_tokens=False)["input_ids"][: limit - 2]
        return stock(torch.tensor([[0, *ids, 2]])).last_hidden_state[0]

    def z(head, x):
        return (head.mu1(x) + head.mu2(x)) / 2

    before, through = (len(tokenizer.tokenize(text)) for text in ("a muddy", "a muddy embankment"))
    assert through - before > 1
    target = encode("a muddy embankment rose", 128)[1 + before : 1 + through].mean(0)
    senses = wordnet.senses("bank", "NOUN")
    glosses = torch.stack([encode(sense.definition, 32)[0] for sense in senses])
    expected = 0.5 * glosses @ target + 0.5 * z(model.gloss_side.head, glosses) @ z(model.target_side.head, target)

    gold = [senses[1].key, senses[4].key]
    padding = record("a bat in a much longer text than the other one is", "bat", pos="NOUN")
    output = model(
        **new_processor(folder)(
            [record("a muddy embankment rose", "embankment", lemma="bank", pos="n", gold=gold), padding]
        )
    )
    torch.testing.assert_close(output.logits[0], expected, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(output.loss, -expected.softmax(0)[[1, 4]].sum().log(), atol=1e-4, rtol=1e-4)
    assert output.logits.softmax(1)[1, 5:].sum() == 0  # "bat" has five noun senses.


@pytest.mark.parametrize("family", FAMILIES)
@torch.no_grad()
def test_lower_then_upper_layers_equal_the_stock_pass(family, backbones, batch):
    model, stock = (
        new_model(backbones(family), frozen_layers=2).eval(),
        AutoModel.from_pretrained(backbones(family)),
    )
    ids, mask = batch["context_input_ids"], batch["context_attention_mask"]
    expected = stock(ids, attention_mask=mask, output_hidden_states=True)
    lower = model.context_tower.frozen(model.context_encoder, ids, mask)
    torch.testing.assert_close(lower, expected.hidden_states[2])
    upper, misfed = (upper_layers(model.context_encoder, 2, states)(ids, mask)[0] for states in (lower, lower.flip(0)))
    torch.testing.assert_close(upper, expected.last_hidden_state)
    assert not torch.allclose(misfed, expected.last_hidden_state)


@pytest.mark.parametrize("family", FAMILIES)
@torch.no_grad()
def test_adapters_start_at_nothing_and_never_reach_a_frozen_side(family, backbones, batch):
    model, stock = (
        new_model(backbones(family), **ADAPTED).eval(),
        AutoModel.from_pretrained(backbones(family)),
    )
    ids, mask = batch["gloss_input_ids"], batch["gloss_attention_mask"]
    expected = stock(ids, attention_mask=mask).last_hidden_state
    torch.testing.assert_close(tokens(model, "context", ids, mask), expected)
    shaken(model)
    assert not torch.allclose(tokens(model, "context", ids, mask), expected, atol=1e-2)
    torch.testing.assert_close(tokens(model, "gloss", ids, mask), expected)


def test_frozen_parts_have_no_dropout_in_training(backbone, batch):
    model = new_model(backbone, encoder_settings={"hidden_dropout_prob": 0.5}, **ADAPTED)
    ids, mask = batch["gloss_input_ids"], batch["gloss_attention_mask"]
    assert torch.equal(tokens(model, "gloss", ids, mask), tokens(model, "gloss", ids, mask))
    assert not torch.equal(tokens(model, "context", ids, mask), tokens(model, "context", ids, mask))


@pytest.mark.parametrize(("family", "settings"), [("bert", s) for s in TUNINGS] + [(f, ADAPTED) for f in FAMILIES[1:]])
def test_saves_and_loads_whole_and_every_trainable_weight_learns(family, settings, backbones, batch, tmp_path):
    model = shaken(new_model(backbones(family), **settings)).eval()
    model.save_pretrained(tmp_path)
    loaded, info = AutoModel.from_pretrained(tmp_path, output_loading_info=True)
    assert not any(info.values())
    torch.testing.assert_close(loaded(**batch).logits, model(**batch).logits)

    def trainable(model):
        return {name for name, weight in model.named_parameters() if weight.requires_grad}

    output = loaded.train()(**batch)
    sum(output.get(name, 0) for name in ("loss", "kl_target", "kl_gloss")).backward()
    assert {name for name, weight in loaded.named_parameters() if weight.grad is not None} == trainable(model)
    assert trainable(loaded) == trainable(model)


def test_two_encoders_start_equal_and_stay_apart(backbone):
    model = new_model(backbone)
    assert model.config.context_config is not model.config.gloss_config
    for context, gloss in zip(model.context_encoder.parameters(), model.gloss_encoder.parameters(), strict=True):
        assert torch.equal(context, gloss)
        assert context.data_ptr() != gloss.data_ptr()


def test_a_model_built_from_a_config_starts_at_the_identity(backbone, batch):
    config = DisentangledBiEncoderConfig(context_config=AutoConfig.from_pretrained(backbone), **ADAPTED)
    model = DisentangledBiEncoderForWSD(config).eval()
    x = torch.randn(2, 32)
    assert torch.equal(model.gloss_side.head.mean(x), x)
    assert model.gloss_side.projection(x).abs().max() == 0
    assert model.similarity.log_scale.exp().item() == pytest.approx(15)
    assert model(**batch).loss.isfinite()


def test_noise_is_for_training_only(backbone, batch):
    model = new_model(backbone)
    assert not torch.equal(model(**batch).logits, model(**batch).logits)
    assert torch.equal(model.eval()(**batch).logits, model(**batch).logits)


@torch.no_grad()
def test_the_prior_leaves_a_counted_target_out_in_training_and_is_halved_after(backbone, processor, wordnet):
    model = new_model(backbone, frequency_prior=True, head_noise=False)
    plain = copy.deepcopy(model).eval()
    plain.prior.weight.zero_()
    batch = processor(
        [record("a bank", "bank", gold=["bank%1:14:00::"], in_counts=counted) for counted in (True, False)]
    )
    counts = torch.tensor([sense.count for sense in wordnet.senses("bank", "NOUN")])
    left_out = counts - torch.eye(10)[1]
    base, weight = plain(**batch).logits[0], model.prior.weight
    torch.testing.assert_close(model(**batch).logits, base + weight * (torch.stack([left_out, counts]) + 0.5).log())
    torch.testing.assert_close(model.eval()(**batch).logits[0], base + 0.5 * weight * (counts + 0.5).log())


@pytest.mark.parametrize("reentrant", [False, True])
def test_activation_checkpointing_gives_the_same_gradients(backbone, batch, reentrant):
    gradients = []
    for checkpointing in (False, True):
        model = shaken(new_model(backbone, head_noise=False, **ADAPTED))
        if checkpointing:
            model.activation_checkpointing_enable({"use_reentrant": reentrant})
        model(**batch).loss.backward()
        gradients.append({name: weight.grad for name, weight in model.named_parameters() if "lora" in name})
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"head_rnak": 4}, "no setting 'head_rnak'. Did you mean 'head_rank'"),
        ({"gloss_pooling": "max"}, "gloss_pooling is 'max'"),
        ({"frozen_layers": 3}, "frozen_layers is 3"),
        ({"share_encoder": True, "gloss_tuning": "frozen"}, "shared encoder"),
        ({"encoder_settings": {"dropuot": 0}}, "no setting 'dropuot'"),
    ],
)
def test_bad_settings_are_named(backbone, settings, message):
    with pytest.raises(WSDError, match=message):
        new_model(backbone, **settings)


def test_bad_backbones_and_folders_are_named(backbone, saved_model, tmp_path):
    with pytest.raises(WSDError, match=r"Cannot load the backbone .*nowhere"):
        new_model(str(tmp_path / "no" / "nowhere"))
    GPT2Config().save_pretrained(tmp_path / "gpt2")
    with pytest.raises(WSDError, match="'gpt2' is not supported"):
        new_model(tmp_path / "gpt2")
    with pytest.raises(WSDError, match="from_encoder_pretrained"):
        DisentangledBiEncoderForWSD.from_pretrained(backbone)
    config = shutil.copytree(saved_model, tmp_path / "newer") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"format_version": 99}))
    with pytest.raises(WSDError, match="format version 99"):
        DisentangledBiEncoderForWSD.from_pretrained(config.parent)


@pytest.mark.parametrize("frozen_layers", [0, 1])
def test_glosses_that_training_parts_by_length_keep_their_vectors(frozen_layers, backbone):
    model = new_model(backbone, frozen_layers=frozen_layers, gloss_pooling="mean")
    batch = new_processor(backbone, max_gloss_length=128)(record("they break it", "break", pos="VERB"))
    inputs = batch["gloss_input_ids"], batch["gloss_attention_mask"]
    passes = []
    model.gloss_encoder.encoder.layer[-1].register_forward_hook(lambda *_: passes.append(1))
    parted = model.gloss_tower(model.gloss_encoder, *inputs)
    assert len(passes) == 2
    torch.testing.assert_close(parted, model.gloss_tower(model.gloss_encoder.eval(), *inputs), atol=1e-5, rtol=0)
