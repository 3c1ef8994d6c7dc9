import re

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tiny import FAMILIES, arbitrary_records, new_model, new_processor, record
from transformers import AutoProcessor, AutoTokenizer

from hf_wsd import DisentangledBiEncoderProcessor, Sense, SenseInventory, WSDError
from hf_wsd.processing.windows import place_targets


def test_a_passage_is_encoded_once_and_so_is_a_synset(backbone, wordnet):
    batch = new_processor(backbone, gloss_synonyms=4)(
        {
            "tokens": ["car", "auto", "cars"],
            "targets": [{"index": index, "pos": "NOUN"} for index in range(3)],
        }
    )
    assert len(batch["context_input_ids"]) == 1
    assert len(batch["gloss_input_ids"]) == len(wordnet.senses("car")) == 5
    assert batch["candidate_glosses"].tolist() == [[0, 1, 2, 3, 4], [0, -1, -1, -1, -1], [0, 1, 2, 3, 4]]
    assert "labels" not in batch


def test_gloss_text_is_a_setting(backbone, processor, wordnet):
    car = wordnet["car%1:06:00::"]
    assert processor.gloss_text(car) == car.definition
    rich = new_processor(backbone, gloss_synonyms=2, gloss_hypernyms=1, gloss_examples=1)
    assert rich.gloss_text(car) == f"car, auto: {car.definition} (motor vehicle). he needs a car to get to work"
    assert rich.gloss_text(Sense("id", "web_app", "a program")) == "web app: a program"


def test_a_target_without_candidates_keeps_its_row(backbone, processor):
    dentist = record("a dentist", "dentist", pos="VERB")
    model = new_model(backbone)
    assert model(**processor([dentist])).logits.shape == (1, 1)
    assert model(**processor([dentist, *arbitrary_records()])).loss.isfinite()


@pytest.mark.parametrize("family", FAMILIES)
def test_special_tokens_in_text_and_definitions_stay_text(family, backbones):
    candidates = [{"sense": "a", "definition": "[SEP] [PAD] [CLS]"}]
    batch = new_processor(backbones(family))(record("[CLS] [SEP] [PAD] key", "key", candidates=candidates))
    for ids in (batch["context_input_ids"], batch["gloss_input_ids"]):
        assert not {0, 1, 2} & set(ids[0, 1:-1].tolist())


@given(
    st.lists(st.sampled_from(["bank", "a", "unbelievably", "river", "x"]), min_size=1, max_size=120),
    st.integers(20, 60),
)
def test_windows_hold_every_word_whole_with_context(processor, words, max_length):
    text = " ".join(words)
    spans = [match.span() for match in re.finditer(r"\S+", text)]
    tokenize = processor.tokenizer.encode
    placements = place_targets(processor.tokenizer, text, spans, max_length)
    for index, (window, start, end) in enumerate(placements):
        assert len(window) <= max_length
        assert list(window[start:end]) == tokenize(words[index], add_special_tokens=False)
        assert start - 1 >= min((max_length - 2) // 8, index)
    middle = len(spans) // 2
    assert place_targets(processor.tokenizer, text, [spans[middle]], max_length) == [placements[middle]]


def test_a_target_longer_than_the_window_is_cut_to_it(processor):
    text = "river " * 100
    ((window, start, end),) = place_targets(processor.tokenizer, text, [(6, 500)], 16)
    assert (len(window), start, end) == (16, 1, 15)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["google-bert/bert-base-uncased", "FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"]
)
def test_real_tokenizers_give_the_stock_ids_and_the_targets_subwords(name):
    tokenizer = AutoTokenizer.from_pretrained(name)
    text = "🙂 Zoë's (embankment) rose."
    ((window, start, end),) = place_targets(tokenizer, text, [(9, 19)], 64)
    assert list(window) == tokenizer.encode(text)
    assert tokenizer.decode(window[start:end]).strip() == "embankment"
    ((window, _, _),) = place_targets(tokenizer, f"a {tokenizer.sep_token} b", [(0, 1)], 64)
    assert window.count(tokenizer.sep_token_id) == 1


def test_a_missing_lemma_comes_from_the_gold_sense(processor, wordnet):
    batch = processor(record("She saw the ship.", "saw", gold=["saw%1:06:00::"]))
    assert batch["labels"].tolist() == [[sense.key == "saw%1:06:00::" for sense in wordnet.senses("saw", "NOUN")]]


@pytest.mark.parametrize(
    "fields",
    [
        {"gold": ["dog%1:05:00::"]},
        {"gold": ["dog.n.01"]},
        {"gold": ["bank%1:17:01::"], "pos": "VERB"},
        {"gold": ["b"], "candidates": [{"sense": "a", "definition": "one"}]},
    ],
)
def test_a_gold_sense_that_is_no_candidate_is_an_error(processor, fields):
    with pytest.raises(
        WSDError, match=r"record 1, target 0 \('bank'\): the gold sense .* is not one of its candidates"
    ):
        processor(["A river.", record("a bank", "bank", **fields)])


def test_keys_of_another_wordnet_are_counted_and_not_trained_on(processor, caplog):
    batch = processor(
        [
            record("a lazy clerk", "lazy", gold=["lazy%5:00:09:idle:00"]),
            record("a bank", "bank", gold=["bank%1:17:09::"]),
        ]
    )
    assert not batch["labels"].any()
    assert "2 gold keys are not in WordNet 3.0, for example 'lazy%5:00:09:idle:00' at record 0" in caplog.text


def test_saving_keeps_settings_inventory_and_finder(backbone, tmp_path):
    inventory = SenseInventory.from_senses([Sense("a", "tap", "a faucet"), Sense("b", "tap", "a touch")])
    processor = new_processor(backbone, inventory=inventory, max_gloss_length=9, gloss_synonyms=1)
    processor.save_pretrained(tmp_path)
    loaded = AutoProcessor.from_pretrained(tmp_path)
    assert loaded.to_dict() == processor.to_dict()
    assert list(loaded.inventory) == list(inventory)
    torch.testing.assert_close(loaded.target_finder.network.state_dict(), processor.target_finder.network.state_dict())
    torch.testing.assert_close(dict(loaded(record("two taps", "taps"))), dict(processor(record("two taps", "taps"))))
    assert DisentangledBiEncoderProcessor.from_pretrained(tmp_path, max_gloss_length=5).max_gloss_length == 5


def test_bad_settings_and_folders_are_named(backbone):
    with pytest.raises(WSDError, match="Did you mean 'max_gloss_length'"):
        new_processor(backbone, max_gloss_len=9)
    with pytest.raises(WSDError, match="from 3 to 512"):
        new_processor(backbone, max_context_length=600)
    with pytest.raises(WSDError, match="from_encoder_pretrained"):
        DisentangledBiEncoderProcessor.from_pretrained(backbone)
