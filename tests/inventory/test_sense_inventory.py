import json
import random
import re

import pyarrow.parquet as pq
import pytest
from wordnet_reading import export_wordnet, open_wordnet

from hf_wsd import Sense, SenseInventory, WSDError
from hf_wsd.inventory import normalize_pos


def test_holds_all_of_wordnet_and_survives_saving(wordnet, tmp_path):
    senses = list(wordnet)
    # Princeton's published statistics for 3.0.
    assert len(senses) == 206_941
    assert len({sense.synset for sense in senses}) == 117_659
    assert len(list(wordnet.lemmas())) == 147_306
    wordnet.save(tmp_path / "inventory.parquet")
    loaded = SenseInventory.load(tmp_path / "inventory.parquet")
    assert list(loaded) == senses
    assert loaded.exceptions == wordnet.exceptions
    assert "Copyright 2006 by Princeton University" in loaded.notice
    assert loaded["km/h%1:28:00::"].lemma == "km/h"
    assert loaded["bank%1:17:01::"].offset == 9213565


def test_lookup_is_by_exact_lemma(wordnet):
    assert {sense.lemma for sense in wordnet.senses("glasses")} == {"glasses"}
    assert wordnet.senses("Fire Engine") == wordnet.senses("fire_engine", "NN") != ()
    assert wordnet.senses("dentist", "VERB") == wordnet.senses("florbnax") == ()
    assert len(wordnet.senses("break", "v")) == 59


@pytest.mark.parametrize("pos", ["a", "s", "JJ", "ADJ", "adj"])
def test_adjectives_include_satellites(wordnet, pos):
    assert {sense.key.split("%")[1][0] for sense in wordnet.senses("light", pos)} == {"3", "5"}


def test_unknown_part_of_speech():
    with pytest.raises(WSDError, match="unknown part of speech 'DET'"):
        normalize_pos("DET")


@pytest.mark.parametrize(
    ("word", "pos", "lemmas"),
    [
        ("saw", "VERB", ["saw", "see"]),
        ("glasses", "NOUN", ["glasses", "glass"]),
        ("happier", None, ["happy"]),
    ],
)
def test_morphology(wordnet, word, pos, lemmas):
    assert wordnet.lemmatize(word, pos) == lemmas


def test_own_senses_keep_their_order_and_may_have_any_part_of_speech():
    inventory = SenseInventory.from_senses([Sense("z", "Tap", "a faucet", "n"), Sense("007", "tap", "a touch")])
    assert [sense.key for sense in inventory.senses("tap", "NOUN")] == ["z", "007"]
    assert [sense.key for sense in inventory.senses("tap", "VERB")] == ["007"]
    with pytest.raises(WSDError, match="'z' is in the inventory twice"):
        SenseInventory.from_senses([Sense("z", "a", "one"), Sense("z", "b", "two")])


def test_refuses_other_files_and_newer_formats(tmp_path):
    path = tmp_path / "inventory.parquet"
    path.write_text("lemma,sense")
    with pytest.raises(WSDError, match="cannot read a saved sense inventory"):
        SenseInventory.load(path)
    SenseInventory.from_senses([Sense("a", "a", "a")]).save(path)
    table = pq.read_table(path)
    pq.write_table(table.replace_schema_metadata({"hf_wsd": json.dumps({"format_version": 99})}), path)
    with pytest.raises(WSDError, match="format version 99"):
        SenseInventory.load(path)


@pytest.mark.slow
def test_the_shipped_file_is_what_the_export_gives(wordnet, benchmark_data):
    assert list(export_wordnet()) == list(wordnet)


@pytest.mark.slow
def test_agrees_with_nltks_own_lookup(wordnet, benchmark_data):
    reader = open_wordnet()
    for lemma in random.Random(0).sample(sorted(wordnet.lemmas()), 3000):
        for letter in "nvar":
            theirs = list(dict.fromkeys((found.key(), found.synset().name()) for found in reader.lemmas(lemma, letter)))
            ours = [(sense.key, sense.synset) for sense in wordnet.senses(lemma, letter)]
            # A synset with two spellings of a lemma, such as "A" and "a", may have a key for only one.
            assert ours == [pair for pair in theirs if pair[0] in wordnet]


def test_no_definition_ends_in_what_is_left_of_its_examples(wordnet):
    assert wordnet.senses("awesome")[0].definition == "inspiring awe or admiration or wonder"
    assert [sense.key for sense in wordnet if re.search(r"[;:,]$|; ;|; ?-", sense.definition)] == []
