import pytest
import torch
from datasets import Dataset, DatasetDict, IterableDataset
from datasets.fingerprint import Hasher
from tiny import DATA, TASK, arbitrary_records, needs_int8
from transformers import pipeline

from hf_wsd import WSDError, load_corpus, result_feature

TEXTS = ["", None, "She sat on the bank of the river.", "Bats fly."]


@pytest.fixture
def dataset():
    return Dataset.from_dict({"id": ["007", "b", "c", "d"], "text": TEXTS})


def test_the_schema_does_not_depend_on_the_rows(either_wsd, dataset):
    tagged = either_wsd.tag_dataset(dataset, top_k=2, batch_size=1)
    assert tagged.to_list() == [row | {"senses": either_wsd(row["text"] or "", top_k=2)} for row in dataset]
    assert tagged.features["senses"] == result_feature(candidates=True)
    assert either_wsd.tag_dataset(dataset.select([0]), top_k=2).features == tagged.features


def test_streams_and_splits_give_the_same(wsd, dataset):
    expected = wsd.tag_dataset(dataset)
    for stream in (dataset.to_iterable_dataset(), IterableDataset.from_generator(dataset.to_list)):
        tagged = wsd.tag_dataset(stream)
        assert (list(tagged), tagged.features) == (expected.to_list(), expected.features)
    assert wsd.tag_dataset(DatasetDict(train=dataset))["train"].to_list() == expected.to_list()


def test_tokens_and_given_targets_are_respected(wsd):
    assert wsd.tag_dataset(Dataset.from_dict({"words": [["Bats", "fly"]]}), "words")[0]["senses"] == wsd("Bats fly")
    corpus = load_corpus(DATA / "sample.data.xml")
    assert list(wsd.tag_dataset(corpus)["senses"]) == wsd(corpus)


@pytest.mark.parametrize("precision", ["fp32", pytest.param("int8", marks=needs_int8)])
def test_two_processes_give_what_one_does(either_wsd, precision):
    wsd = pipeline(either_wsd.task, either_wsd.model, processor=either_wsd.processor, precision=precision, device="cpu")
    dataset = Dataset.from_dict({"text": [row["text"] for row in arbitrary_records()]})
    torch.ones(1000, 1000).exp()  # Starts the threads that a forked process must not wait for.
    expected = [wsd(text) for text in dataset["text"]]
    tagged = dataset.map(lambda row: {"senses": wsd(row["text"])}, num_proc=2)
    for results, expected_results in zip(tagged["senses"], expected, strict=True):
        assert results == [result | {"score": pytest.approx(result["score"], abs=1e-3)} for result in expected_results]


def test_use_does_not_change_the_hash_that_datasets_caches_by(saved_model):
    wsd = pipeline(TASK, model=saved_model)
    before = Hasher.hash(wsd)
    wsd("a river bank")
    assert Hasher.hash(wsd) == before
    wsd.model.similarity.log_scale.data += 1
    assert Hasher.hash(wsd) != before


def test_mistakes_are_named(wsd, dataset):
    with pytest.raises(WSDError, match=r"no column 'Text'.*Did you mean 'text'"):
        wsd.tag_dataset(dataset, "Text")
    with pytest.raises(WSDError, match="already has a column 'id'"):
        wsd.tag_dataset(dataset, output_column="id")
    with pytest.raises(WSDError, match="For a DataFrame"):
        wsd(dataset.to_pandas())


@pytest.mark.filterwarnings("ignore:The multilingual functions")
def test_results_lead_to_nltks_synsets(wsd, benchmark_data):
    from nltk.corpus import wordnet

    results = wsd("The huge dog quickly ate a good bone.")
    assert {result["pos"] for result in results} == {"NOUN", "VERB", "ADJ", "ADV"}
    for result in results:
        assert wordnet.synset(result["synset"]) == wordnet.of2ss(result["wordnet_offset"])
        assert wordnet.synset(result["synset"]).definition().startswith(result["definition"])
