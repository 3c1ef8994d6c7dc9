import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from tiny import DATA, TASK, arbitrary_records, needs_int8, record
from tiny import candidate_scores as scores
from transformers import pipeline
from transformers.pipelines.pt_utils import KeyDataset

from hf_wsd import Sense, SenseInventory, WSDError, load_corpus

TEXT = "She sat on the bank of the river."
BANK = record(TEXT, "bank", pos="NOUN")
INT8 = pytest.param("int8", marks=needs_int8)


def bank_scores(wsd, **kwargs):
    return scores(wsd(BANK, top_k=99, **kwargs)[0])


def test_a_result_has_the_documented_fields(wsd, wordnet):
    (result,) = wsd(record(TEXT, "bank", id=7), top_k=3)
    best = wordnet[result["sense"]]
    fields = {
        "sense": best.key,
        "synset": best.synset,
        "definition": best.definition,
        "score": result["score"],
    }
    candidates = result.pop("candidates")
    assert result.pop("wordnet_offset") == f"{best.offset:08}-n"
    assert result == {"id": 7, "word": "bank", "start": 15, "end": 19, "lemma": "bank", "pos": "NOUN"} | fields
    assert candidates[0] == fields
    assert candidates[0]["score"] >= candidates[1]["score"] >= candidates[2]["score"] > 0
    assert len(candidates) == 3


def test_scores_are_the_softmax_of_the_models_own_forward_pass(wsd, wordnet):
    expected = wsd.model(**wsd.processor([BANK]).to(wsd.device)).logits.softmax(1)[0].tolist()
    keys = [sense.key for sense in wordnet.senses("bank", "NOUN")]
    assert bank_scores(wsd) == pytest.approx(dict(zip(keys, expected, strict=True)), abs=1e-5)


def test_one_target_scores_the_same_alone_among_all_words_as_tokens_and_in_any_batch(wsd):
    alone = pytest.approx(bank_scores(wsd), abs=1e-5)
    assert next(scores(result) for result in wsd(TEXT, top_k=99) if result["word"] == "bank") == alone
    tokens = {
        "tokens": TEXT.replace(".", " .").split(),
        "targets": [{"index": 4, "lemma": "bank", "pos": "n"}],
    }
    assert scores(wsd(tokens, top_k=99)[0]) == alone
    for batch_size in (1, 3, None):
        assert scores(wsd([*arbitrary_records(), BANK], top_k=99, batch_size=batch_size)[-1][0]) == alone


def test_gold_labels_change_no_prediction(wsd):
    records = arbitrary_records()
    blind = [row | {"targets": [target | {"gold": None} for target in row["targets"]]} for row in records]
    assert wsd(records) == wsd(blind)


def test_every_kind_of_collection_gives_one_list_for_each_input(wsd):
    corpus = load_corpus(DATA / "sample.jsonl")
    expected = wsd(corpus.to_list())
    assert [len(results) for results in expected] == [1, 1, 1]
    assert wsd(corpus) == expected
    assert next(wsd(row for row in corpus)) == expected[0]
    assert wsd(KeyDataset(corpus, "text")) == wsd(corpus["text"]) == wsd(list(corpus["text"]))
    assert wsd([]) == wsd("") == wsd({"text": TEXT, "targets": []}) == []


def test_an_endless_generator_is_read_lazily(wsd):
    assert next(wsd(iter(lambda: TEXT, None)))[0]["word"] == "sat"


@settings(max_examples=50)
@given(st.text(min_size=1, max_size=30).map(lambda text: f"bank {text} bats"), st.data())
def test_every_requested_target_gets_one_result_in_the_callers_order(wsd, text, data):
    span = st.tuples(st.integers(0, len(text)), st.integers(0, len(text))).filter(lambda s: text[s[0] : s[1]].strip())
    spans = data.draw(st.lists(span, max_size=5))
    lemma = data.draw(st.sampled_from([None, "bank"]))
    results = wsd({"text": text, "targets": [{"start": start, "end": end, "lemma": lemma} for start, end in spans]})
    assert [(result["start"], result["end"], result["word"]) for result in results] == [
        (*s, text[slice(*s)]) for s in spans
    ]
    assert lemma is None or all(0 < result["score"] <= 1 for result in results)


def test_what_the_caller_states_is_respected(wsd):
    (dentist,) = wsd(record("a dentist", "dentist", pos="VERB"), top_k=2)
    assert (dentist["pos"], dentist["sense"], dentist["score"], dentist["candidates"]) == (
        "VERB",
        None,
        None,
        [],
    )
    (glasses,) = wsd(record("two glasses of milk", "glasses", lemma="glasses"), top_k=99)
    assert {sense.split("%")[0] for sense in scores(glasses)} == {"glasses"}
    (saw,) = wsd(record("She saw the ship.", "saw", pos="NOUN"))
    assert (saw["lemma"], saw["pos"]) == ("saw", "NOUN")
    (saw,) = wsd(record("She saw the ship.", "saw"))
    assert (saw["lemma"], saw["pos"]) == ("see", "VERB")


def test_given_candidates_need_no_inventory_and_ties_go_to_the_first(wsd):
    same = [{"sense": sense, "definition": "a thing"} for sense in "zamq"]
    (result,) = wsd(record("The florbnax hummed.", "florbnax", candidates=same), top_k=9)
    assert list(scores(result).items()) == [(sense, pytest.approx(0.25)) for sense in "zamq"]
    assert (result["sense"], result["synset"]) == ("z", None)
    keys = ["bank%1:14:00::", "bank%1:06:00::"]
    assert set(scores(wsd(record(TEXT, "bank", candidates=keys), top_k=9)[0])) == set(keys)
    with pytest.raises(WSDError, match=r"target 0 \('bank'\): the candidate 'x' has no definition"):
        wsd(record(TEXT, "bank", candidates=["x"]))


def test_a_target_deep_in_one_sentence_is_read_in_a_window_around_it(wsd):
    def deep(first="and", neighbour="river"):
        return scores(
            wsd(record(f"{first} {'and ' * 2000}{neighbour} bank{' and' * 500}", "bank", pos="n"), top_k=99)[0]
        )

    assert len(wsd.processor.tokenizer.tokenize("the and")) == 2  # So the windows fall in the same places.
    assert deep(first="the") == pytest.approx(deep(), abs=1e-6)
    assert deep(neighbour="money") != pytest.approx(deep(), abs=1e-6)


def test_gloss_vectors_are_computed_once_and_one_sense_words_cost_no_pass(saved_model):
    wsd = pipeline(TASK, model=saved_model)
    rows = []
    wsd.model.get_input_embeddings().register_forward_hook(lambda module, inputs, output: rows.append(len(output)))
    wsd(BANK)
    wsd(record("another bank", "bank", pos="NOUN"))
    assert wsd(record("a dentist", "dentist"))[0]["score"] == 1
    assert rows == [10, 1, 1]


@pytest.mark.parametrize("name", ["word_embeddings.weight", "layer.2.output.dense.base_layer.weight", "fields.vectors"])
@pytest.mark.parametrize("precision", ["fp32", INT8])
def test_a_changed_weight_gives_fresh_vectors(saved_model, name, precision):
    used, fresh = (pipeline(TASK, model=saved_model, precision=precision, device="cpu") for _ in range(2))
    before = bank_scores(used)
    for wsd in (used, fresh):
        weight = next(weight for key, weight in wsd.model.named_parameters() if key.endswith(name))
        weight.data[:, 0] += 0.5
    assert bank_scores(used) == bank_scores(fresh) != before


def test_a_changed_definition_gives_a_fresh_vector(wsd):
    def score(definition):
        candidates = [{"sense": "a", "definition": definition}, {"sense": "b", "definition": "a slope"}]
        return scores(wsd(record(TEXT, "bank", candidates=candidates), top_k=2)[0])["a"]

    assert score("a building") != pytest.approx(0.5)
    assert score("a slope") == pytest.approx(0.5)


def test_a_full_gloss_cache_forgets_but_stays_right(saved_model, wsd):
    small = pipeline(TASK, model=saved_model)
    cache = small.predictor.ranker.senses
    cache.limit = 12
    for word in ("bank", "bat", "plant", "bank"):
        small(record(word, word, pos="NOUN"))
        assert len(cache) <= 12
    assert bank_scores(small) == pytest.approx(bank_scores(wsd), abs=1e-5)


@pytest.mark.parametrize("precision", ["bf16", INT8])
def test_rounded_precisions_are_close_to_fp32(saved_model, wsd, precision):
    rounded = bank_scores(pipeline(TASK, model=saved_model, precision=precision, device="cpu"))
    assert rounded != bank_scores(wsd)
    assert rounded == pytest.approx(bank_scores(wsd), abs=0.05)


def test_a_model_in_training_is_left_in_training(saved_model, wsd):
    other = pipeline(TASK, model=saved_model)
    other.model.train()
    assert bank_scores(other) == pytest.approx(bank_scores(wsd), abs=1e-5)
    assert other.model.training


def test_threads_get_the_same_results(wsd):
    records = arbitrary_records() * 3
    expected = [wsd(row) for row in records]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(wsd, records)) == expected


def test_another_inventory_is_used_and_saved(saved_model, tmp_path):
    inventory = SenseInventory.from_senses([Sense("a", "tap", "a faucet"), Sense("b", "tap", "a touch")])
    wsd = pipeline(TASK, model=saved_model, inventory=inventory)
    inputs = [record("two taps", "taps"), BANK]
    taps, bank = wsd(inputs, top_k=9)
    assert (set(scores(taps[0])), bank[0]["sense"]) == ({"a", "b"}, None)
    wsd.save_pretrained(tmp_path)
    assert pipeline(TASK, model=str(tmp_path))(inputs, top_k=9) == [taps, bank]


def test_bad_parameters_are_named(wsd):
    with pytest.raises(WSDError, match="Did you mean 'top_k'"):
        wsd(TEXT, topk=3)
    with pytest.raises(WSDError, match="top_k must be a whole number above 0"):
        wsd(TEXT, top_k=0)
    with pytest.raises(WSDError, match="record 1, target 0: offsets"):
        wsd([TEXT, {"text": "a", "targets": [{"start": 0, "end": 2}]}])
    with pytest.raises(WSDError, match="precision is 'fp8'"):
        pipeline(TASK, model=wsd.model, processor=wsd.processor, precision="fp8")


def test_a_saved_folder_needs_no_network_nor_nltk_data_and_any_hash_seed(saved_model, wsd, tmp_path):
    inputs = [
        TEXT,
        record(TEXT, "bank", candidates=[{"sense": sense, "definition": "same"} for sense in "zamq"]),
    ]
    program = (
        f"import hf_wsd, transformers; wsd = transformers.pipeline({TASK!r}, model={saved_model!r});"
        f"print([result['sense'] for results in wsd({inputs!r}) for result in results])"
    )
    empty = dict.fromkeys(("HF_HOME", "NLTK_DATA", "HOME"), str(tmp_path))
    for seed in "12":
        environment = os.environ | empty | {"HF_HUB_OFFLINE": "1", "PYTHONHASHSEED": seed}
        output = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
        assert output.strip() == str([result["sense"] for results in wsd(inputs) for result in results])


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")
def test_a_gpu_agrees_with_the_cpu(saved_model):
    gpu, cpu = (pipeline(TASK, model=saved_model, device=device) for device in ("cuda", "cpu"))
    assert bank_scores(gpu) == pytest.approx(bank_scores(cpu), abs=1e-3)
