import json

import pytest
import yaml
from tiny import ROOT, record

import hf_wsd
from hf_wsd.evaluation import build_report, predict_instances
from hf_wsd.pretrained.assembly import MANIFEST_FILE, SHIPPED


def test_the_shipped_files_are_small():
    assert sum(file.stat().st_size for file in SHIPPED.rglob("*") if file.suffix in (".safetensors", ".json")) < 18e6


def test_load_takes_a_folder_and_the_pipelines_arguments_and_names_what_it_lacks(saved_model, wsd, tmp_path):
    assert hf_wsd.load(saved_model, top_k=2)("a river bank") == wsd("a river bank", top_k=2)
    with pytest.raises(hf_wsd.WSDError, match="Cannot load the model"):
        hf_wsd.load(tmp_path / "no" / "such")
    with pytest.raises(hf_wsd.WSDError, match="no model 'tiny', only: default"):
        hf_wsd.default_model("tiny")


def test_the_shipped_model_has_the_recipes_settings():
    recipe = yaml.safe_load((ROOT / "hf_wsd" / "recipes" / "default.yaml").read_text())
    manifest = json.loads((SHIPPED / "default" / MANIFEST_FILE).read_text())
    shipped = manifest | manifest["model"] | manifest["processor"]
    both = shipped.keys() & recipe.keys()
    assert {name: shipped[name] for name in both} == {name: recipe[name] for name in both}
    assert shipped["use_head"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "word", "synset"),
    [
        ("She sat on the bank of the river.", "bank", "bank.n.01"),
        ("The bank refused to lend him money.", "bank", "depository_financial_institution.n.01"),
        ("Click the left button of the mouse to open the file.", "mouse", "mouse.n.04"),
        ("The cat caught a mouse in the barn.", "mouse", "mouse.n.01"),
        ("Bats hunt insects at night and sleep in caves.", "Bats", "bat.n.01"),
        ("Water the plant and put it in the sun.", "plant", "plant.n.02"),
    ],
)
def test_it_tells_senses_apart_in_raw_text(default_wsd, text, word, synset):
    assert {result["word"]: result["synset"] for result in default_wsd(text)}[word] == synset


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "lemmas"),
    [
        ("She turned the offer down.", ["turn_down", "offer"]),
        ("They called the wedding off.", ["call_off", "wedding"]),
        ("She saw the sun go down.", ["see", "sun", "go_down"]),
        ("We ran out of milk.", ["run_out", "milk"]),
        ("She finally made up her mind.", ["finally", "make_up_one's_mind"]),
        ("She washed her hands with soap.", ["wash", "hand", "soap"]),
    ],
)
def test_it_helps_the_finder_to_choose_lemmas(default_wsd, text, lemmas):
    assert [result["lemma"] for result in default_wsd(text)] == lemmas


@pytest.mark.slow
def test_it_chooses_among_senses_that_it_never_saw(default_wsd):
    candidates = [
        {"sense": "snake", "definition": "a large snake"},
        {"sense": "language", "definition": "a programming language"},
    ]
    texts = ("The script is written in Python.", "A Python swallowed the goat whole.")
    results = default_wsd([record(text, "Python", candidates=candidates) for text in texts])
    assert [result["sense"] for (result,) in results] == ["language", "snake"]


@pytest.mark.slow
def test_it_is_an_ordinary_saved_folder():
    model = hf_wsd.DisentangledBiEncoderForWSD.from_pretrained(hf_wsd.default_model())
    processor = hf_wsd.DisentangledBiEncoderProcessor.from_pretrained(hf_wsd.default_model())
    assert model(**processor([record("a river bank", "bank", pos="NOUN")])).logits.argmax() == 0


@pytest.mark.slow
def test_it_scores_what_its_card_says_on_the_development_set(default_wsd, benchmark_data):
    corpus = hf_wsd.load_corpus(benchmark_data / "raganato" / "semeval2007" / "semeval2007.data.xml")
    report = build_report(predict_instances(default_wsd.predictor, corpus))
    published = json.loads((SHIPPED / "default" / MANIFEST_FILE).read_text())["scores"]["semeval2007.data.xml"]["f1"]
    assert report["targets"] == 455
    assert published > 0.76
    assert report["f1"] == pytest.approx(published, abs=0.016)  # Another precision moves a few close answers.
