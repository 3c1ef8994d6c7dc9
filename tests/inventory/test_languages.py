import json
import unicodedata

import pytest
import spacy
from spacy.tokens import Doc
from tiny import DATA, LINKED, TASK, candidate_scores, new_model, new_processor, record, shaken
from transformers import pipeline

from hf_wsd import SenseInventory, WSDError, load_corpus
from hf_wsd.spacy_component import SenseTagger

ITALIAN, CHINESE, GLOSSES = (DATA / name for name in ("wn-data-ita.tab", "inventory.zh.txt", "bn-glosses.txt"))
XL_WSD = ("--inventory", CHINESE, "--glosses", GLOSSES)


@pytest.fixture(scope="module")
def italian():
    return SenseInventory.load(ITALIAN)


@pytest.fixture(scope="module")
def chinese():
    return SenseInventory.load(CHINESE, glosses=GLOSSES)


def speaking(wsd, inventory):
    return pipeline(wsd.task, wsd.model, processor=wsd.processor, inventory=inventory)


def test_omw_lemmas_get_wordnets_synsets(italian, wordnet):
    first, second = italian.senses("Riva", "NOUN")
    english = wordnet["bank%1:17:01::"]
    assert (first.key, first.synset, first.definition) == ("09213565-n", "bank.n.01", english.definition)
    assert (first.count, first.examples, second.synset) == (None, (), "shore.n.01")
    assert italian.related(first) == wordnet.related(english) != []
    assert set(italian.lemmas()) == {"riva", "sponda", "banca", "camion_dei_pompieri", "piano"}
    assert italian.lemmatize("pianos") == []
    assert "Prova, ita, http://example.org, CC0" in italian.notice


def test_the_language_survives_saving_and_merging(italian, tmp_path):
    italian.save(tmp_path / "saved.parquet")
    again = SenseInventory.load(tmp_path / "saved.parquet")
    assert (again.language, list(again)) == ("ita", list(italian))
    assert not SenseInventory.load(DATA / "terms.csv").merge(italian).is_english
    assert not SenseInventory.load(DATA / "terms.csv", language="de").is_english
    with pytest.raises(WSDError, match="is in 'ita', so it cannot be merged"):
        italian.merge()


def test_xl_wsd_ids_get_mapped_synsets_or_glosses_and_the_rest_are_counted(wordnet, caplog):
    inventory = SenseInventory.load(CHINESE, glosses=GLOSSES)
    assert [sense.synset for sense in inventory.senses("银行")] == [
        "depository_financial_institution.n.01",
        "bank.n.09",
    ]
    assert inventory["bn:00000003n"].definition == wordnet["bank%1:17:01::"].definition
    assert [sense.definition for sense in inventory.senses("花", "NOUN")] == [
        "the coloured part of a plant, where seeds form",
        "",
    ]
    assert "1 of 6 candidates have no gloss" in caplog.text


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"),
        lambda text: "My export\nid\tvalue\n" + text,
        lambda text: text.replace("\t", " "),
        lambda text: text.replace("\t", ";"),
        lambda text: "".join('"' + line.replace("\t", '"\t"') + '"\n' for line in text.splitlines()),
        lambda text: text.replace("bn:", "BN:").replace("#NOUN", "#noun").replace("ita:lemma", "ITA:Lemma"),
    ],
)
def test_files_as_people_save_them_read_alike(change, italian, chinese, tmp_path):
    for file in (ITALIAN, CHINESE, GLOSSES):
        (tmp_path / file.name).write_text(change(file.read_text(encoding="utf-8")), encoding="utf-8")
    assert list(SenseInventory.load(tmp_path / ITALIAN.name)) == list(italian)
    assert list(SenseInventory.load(tmp_path / CHINESE.name, tmp_path / GLOSSES.name)) == list(chinese)


@pytest.mark.parametrize(
    ("name", "content", "glosses", "message"),
    [
        ("a.tab", "09213565-n\tita:lemma\triva\nriva", None, "line 2: expected a synset"),
        ("a.tab", "09213565-n\tita:lemma\triva\n09213565-n\tfra:lemma\trive", None, "line 2: this row is in 'fra'"),
        ("a.tab", "09213566-n\tita:lemma\triva", None, "another version"),
        ("a.tab", "", None, "there are no rows"),
        ("a.txt", "riva#NOUN\tbn:1n", None, "has no glosses"),
        ("a.txt", "riva\tbn:1n", "bn:1n\tx", "line 1: expected a lemma#POS"),
        ("a.txt", "riva#THING\tbn:1n", "bn:1n\tx", "line 1: unknown part of speech"),
        ("a.txt", "riva#NOUN\tbn:1n", "bn:2n\tx", "gives no gloss"),
        ("a.txt", "riva#NOUN\tbn:1n", "bn:1n\triva\ta bank", "line 1: 2 cells"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(name, content, glosses, message, tmp_path):
    (tmp_path / name).write_text(content)
    (tmp_path / "glosses").write_text(glosses or "")
    with pytest.raises(WSDError, match=message):
        SenseInventory.load(tmp_path / name, glosses and tmp_path / "glosses")


def test_the_english_finder_is_never_used(either_wsd, italian, monkeypatch, caplog):
    monkeypatch.setattr(either_wsd.processor.target_finder, "network", None)
    wsd = speaking(either_wsd, italian)
    assert "too small to be multilingual" in caplog.text
    with pytest.raises(WSDError, match="the target finder reads only English"):
        wsd("Ho un piano.")
    targets = [{"index": 0}, {"index": 0, "pos": "ADV"}, {"index": 1}, {"index": 2, "lemma": "riva"}]
    results = wsd({"tokens": ["Piano", "pianos", "rive"], "targets": targets}, top_k=9)
    assert [(result["pos"], len(result["candidates"])) for result in results] == [
        (None, 3),
        ("ADV", 1),
        (None, 0),
        ("NOUN", 2),
    ]


def test_a_foreign_sense_scores_as_its_english_synset_does(backbone, italian, wordnet):
    model = shaken(new_model(backbone, **LINKED | {"frequency_prior": False}))
    processor = new_processor(backbone, sense_links=True, gloss_synonyms=4)
    keys = ["bank%1:17:01::", "shore%1:17:00::"]
    english = wordnet.with_senses(type(wordnet[key])(key, "", "") for key in keys)  # With no examples.
    scores = [
        candidate_scores(pipeline(TASK, model, processor=processor, inventory=senses)(row, top_k=2)[0])
        for senses, row in ((italian, record("la riva", "riva")), (english, record("la riva", "riva", candidates=keys)))
    ]
    assert list(scores[0].values()) == pytest.approx(list(scores[1].values()), abs=1e-5)


def test_offsets_hold_without_spaces(backbones, chinese):
    processor = new_processor(backbones("roberta"), inventory=chinese)  # Its subwords are bytes.
    text = "我𠮷去银行买花。"
    given = {"text": text, "targets": [{"start": 3, "end": 5}, {"start": 6, "end": 7, "pos": "NOUN"}]}
    batch = processor(given)
    pieces = [batch["context_input_ids"][row, start:end] for row, start, end in batch["target_spans"].tolist()]
    assert [processor.tokenizer.convert_ids_to_tokens(piece.tolist()) for piece in pieces] == [
        processor.tokenizer.tokenize(word) for word in ("银行", "花")
    ]
    results = pipeline(TASK, new_model(backbones("roberta")), processor=processor)(given)
    assert [(result["word"], result["sense"][:3]) for result in results] == [("银行", "bn:"), ("花", "bn:")]


def test_a_lemma_matches_however_its_accents_are_encoded(tmp_path):
    (tmp_path / "a.tab").write_text("08524735-n\tita:lemma\tcittà\n", encoding="utf-8")
    assert (
        SenseInventory.load(tmp_path / "a.tab").senses(unicodedata.normalize("NFD", "Città"))[0].synset == "city.n.01"
    )


def test_spacy_supplies_the_targets(either_wsd, italian, chinese):
    vocab = spacy.blank("xx").vocab
    doc = Doc(
        vocab, ["Piano", "le", "rive", "piano"], pos=["PROPN", "DET", "NOUN", "ADV"], lemmas=["", "il", "riva", ""]
    )
    SenseTagger(speaking(either_wsd, italian))(doc)
    assert [token._.wsd and token._.wsd["lemma"] for token in doc] == [None, None, "riva", "piano"]
    assert doc[3]._.sense == "00161630-r"
    doc = SenseTagger(speaking(either_wsd, chinese))(Doc(vocab, ["我", "去", "河岸", "买", "花"], spaces=[False] * 5))
    assert [(span.text, span.start_char) for span in doc.spans["senses"]] == [("河岸", 2), ("花", 5)]


def test_omw_examples_become_a_test_set():
    rows = [(row["text"], *row["targets"]) for row in load_corpus(ITALIAN)]
    assert [(text[target["start"] : target["end"]], target["lemma"], target["gold"]) for text, target in rows] == [
        ("riva", "riva", ["09213565-n"]),
        ("Riva", "riva", ["09433442-n"]),
        ("piano", "piano", ["05898568-n"]),
    ]


def test_xl_wsd_is_scored_and_a_gold_id_that_is_no_candidate_counts_as_wrong(cli, saved_model, tmp_path):
    (tmp_path / "a.data.xml").write_bytes((DATA / "test-zh.data.xml").read_bytes())
    (tmp_path / "a.gold.key.txt").write_text("d000.s000.t000 bn:00000001n bn:00000002n\nd000.s000.t001 bn:00000009n")
    command = ("evaluate", "--data", tmp_path / "a.data.xml", "--model", saved_model, "--json")
    assert json.loads(cli(*command, *XL_WSD))["f1"] == 0.5
    assert "not one of its candidates" in cli(*command, fails=True)


@pytest.mark.slow
def test_a_real_wordnet(benchmark_data):
    file = benchmark_data / "omw" / "bul" / "wn-data-bul.tab"
    inventory, corpus = SenseInventory.load(file), load_corpus(file)
    assert "breathe.v.01" in {sense.synset for sense in inventory.senses("дишам")}
    for row in corpus:
        (target,) = row["targets"]
        assert row["text"][target["start"] : target["end"]].lower() == target["lemma"].replace("_", " ")
        assert set(target["gold"]) <= {sense.key for sense in inventory.senses(target["lemma"], target["pos"])}
    assert len(corpus) > 500


def test_a_chinese_lemma_matches_with_or_without_its_particle(tmp_path):
    (tmp_path / "cmn.tab").write_text("00217728-a\tcmn:lemma\t美丽+的\n06901591-n\tcmn:lemma\tC++\n", encoding="utf-8")
    assert set(SenseInventory.load(tmp_path / "cmn.tab").lemmas()) == {"美丽的", "美丽", "c++"}
