import random
from collections import Counter

import pytest
import torch
from tiny import arbitrary_records, pconan_processor, record

from hf_wsd import DisentangledBiEncoderProcessor, PconanProcessor, WSDError, with_corpus_examples
from hf_wsd.modeling.pconan.roles import Role


def ids_with(role, batch, row=0):
    return batch["input_ids"][row][batch["roles"][row] == role].tolist()


def encoded(processor, text):
    return processor.tokenizer.encode(text, add_special_tokens=False)


def test_gold_senses_are_context_definitions_in_training_only(backbone, wordnet):
    processor = pconan_processor(backbone, context_definition_dropout=0)
    row = arbitrary_records()[1]  # "bank" has more senses than "plant", so it is decided later.
    definition = encoded(processor, wordnet[row["targets"][1]["gold"][0]].definition)[:12]
    forced = processor(row, training=True)
    assert ids_with(Role.CONTEXT_DEFINITION, forced) == [processor.tokenizer.cls_token_id, *definition]
    assert ids_with(Role.CONTEXT_DEFINITION, forced, row=1) == []
    assert ids_with(Role.CONTEXT_DEFINITION, processor(row)) == []
    dropping = pconan_processor(backbone, context_definition_dropout=1)
    assert ids_with(Role.CONTEXT_DEFINITION, dropping(row, training=True)) == []


def test_training_keeps_the_gold_at_a_random_place_and_columns_in_their_order(backbone, wordnet):
    processor = pconan_processor(backbone, max_training_candidates=3)
    senses = wordnet.senses("bank", "NOUN")
    random.seed(0)
    batch = processor([record("a bank", "bank", gold=[senses[1].key])] * 300, training=True)
    places = batch["candidate_places"]
    assert ((places >= 0).sum(1) == 3).all()
    assert (places >= 0).any(0).all()
    ranks = Counter(((places >= 0) & (places < places[:, 1:2])).sum(1).tolist())
    assert all(70 < ranks[rank] < 130 for rank in range(3))
    following = batch["input_ids"].flatten()[places[:, 1:2] + torch.arange(1, 5)]
    assert following.tolist() == [encoded(processor, senses[1].definition)[:4]] * 300


@pytest.mark.parametrize("family", ["bert", "roberta", "deberta"])
def test_markers_in_users_text_stay_text(backbones, family):
    processor, markers = pconan_processor(backbones(family), max_gloss_length=60), "<d> </d> <def> [SEP] [CLS]"
    candidates = [{"sense": "a", "definition": markers}, {"sense": "b", "definition": "plain"}]
    batch = processor(record(f"{markers} bank", "bank", candidates=candidates))
    counts, tokenizer = Counter(batch["input_ids"][0].tolist()), processor.tokenizer
    assert (counts[tokenizer.sep_token_id], counts[tokenizer.cls_token_id]) == (2, 1 + 2)
    assert len(ids_with(Role.OPEN, batch)) == len(ids_with(Role.CLOSE, batch)) == 1


@pytest.mark.parametrize(("positions", "text"), [("restarted", "[CLS]"), ("sequential", ":"), ("relative", "[CLS]")])
def test_the_marker_is_a_colon_under_sequential_positions(backbones, positions, text):
    processor = pconan_processor(backbones("roberta"), positions=positions)
    batch = processor(record("a bank", "bank", pos="NOUN"))
    markers = batch["input_ids"].flatten()[batch["candidate_places"][0]]
    assert {processor.tokenizer.decode([marker]).strip() for marker in markers} == {text}


def test_a_corpus_gives_examples_but_never_to_its_own_sentence(backbone, wordnet):
    key = next(sense.key for sense in wordnet.senses("plant", "NOUN") if not sense.examples)
    texts = ["one plant grew there", "that plant is far from any town"]
    inventory = with_corpus_examples(wordnet, [record(text, "plant", gold=[key]) for text in texts])
    assert (inventory[key].examples, wordnet[key].examples) == (tuple(texts), ())
    processor = pconan_processor(backbone, inventory=inventory, max_example_length=50)
    for text, expected in (("a plant", texts[0]), ("Well: One plant grew there.", texts[1])):
        batch = processor(record(text, "plant", candidates=[key]))
        assert ids_with(Role.EXAMPLE, batch)[1:] == encoded(processor, expected)


def test_settings_survive_saving_and_another_kind_of_processor_is_refused(backbones, tmp_path):
    processor = pconan_processor(backbones("deberta"), mask_rules="bd", max_rounds=2)
    processor.save_pretrained(tmp_path)
    loaded = PconanProcessor.from_pretrained(tmp_path)
    assert (loaded.positions, loaded.mask_rules, loaded.max_rounds) == ("relative", "bd", 2)
    torch.testing.assert_close(dict(loaded(arbitrary_records())), dict(processor(arbitrary_records())))
    with pytest.raises(WSDError, match="holds no saved DisentangledBiEncoderProcessor"):
        DisentangledBiEncoderProcessor.from_pretrained(tmp_path)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"positions": "rotary"}, "positions is 'rotary'"),
        ({"mask_rules": "abe"}, "mask_rules is 'abe'"),
        ({"max_rounds": 0}, "max_rounds must be 1 or more"),
        ({"max_length": 100}, "max_length is 100, and .* needs 114"),
        ({"positions": "sequential", "max_length": 600}, "600 sequential positions, and the backbone has 512"),
        ({"max_context_length": 500}, "restarted positions, and the backbone has 512"),
    ],
)
def test_bad_settings_are_named(backbone, settings, message):
    with pytest.raises(WSDError, match=message):
        pconan_processor(backbone, **settings)
