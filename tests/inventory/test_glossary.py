import csv
import json

import pytest
from tiny import DATA

from hf_wsd import SenseInventory, WSDError

HEADER = "lemma,sense,definition,pos,example\n"


@pytest.fixture
def load(tmp_path):
    def load(content, name="terms.csv"):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return SenseInventory.load(tmp_path / name)

    return load


def test_csv_and_json_lines_give_the_same_senses_and_ids_stay_text(load):
    glossary = SenseInventory.load(DATA / "terms.csv")
    rows = csv.DictReader((DATA / "terms.csv").read_text().splitlines())
    assert list(load("\n".join(map(json.dumps, rows)), "terms.jsonl")) == list(glossary)
    assert [glossary[key].lemma for key in ("007", "null", "NA", "nan")] == ["florbnax", "grep", "patch", "corn"]
    pod = glossary["k8s.pod"]
    assert (pod.pos, pod.synset, pod.examples) == (None, None, ("the pod was restarted",))


def test_json_examples_may_be_one_a_list_or_empty(load):
    fields = [{"example": "x", "examples": ["y", "z"]}, {"example": [], "examples": []}, {}]
    rows = [{"lemma": "a", "sense": key, "definition": "one"} | extra for key, extra in enumerate(fields)]
    glossary = load("\n".join(map(json.dumps, rows)), "terms.jsonl")
    assert [sense.examples for sense in glossary] == [("x", "y", "z"), (), ()]


def test_rows_that_share_an_id_are_synonyms_or_further_examples(load):
    glossary = load(HEADER + "MI,mi,an infarct,n,one\nheart attack,mi,an infarct,,two\nMI,mi,an infarct,n,three\n")
    (short,), (long,) = glossary.senses("MI", "NOUN"), glossary.senses("heart attack", "NOUN")
    assert (short.key, short.examples) == (long.key, long.examples) == ("mi", ("one", "two", "three"))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,1,one\n\nb,1,two", "line 4: the sense '1' has another definition on line 2"),
        ("a,1, ", "line 2: the definition is missing"),
        ("a,1,one,thing", "line 2: unknown part of speech 'thing'"),
        ("", "no senses in this glossary"),
        (f"a,1,{'x' * 200_000}", "line 2: the definition has 200,000 characters, and the limit is 10,000"),
        (f"{'a ' * 500},1,one", "line 2: the lemma has 999 characters"),
        ("".join(f"a,{key},one\n" for key in range(2000)), "line 1002: the lemma 'a' has 1,001 senses"),
    ],
    ids=range(7),
)
def test_bad_rows_are_named(load, rows, message):
    with pytest.raises(WSDError, match=message):
        load(HEADER + rows)


def test_merging_puts_a_term_first_and_level_with_its_commonest_rival(load, wordnet, tmp_path):
    load(HEADER + "bank,memory,a unit of computer memory,n").merge().save(tmp_path / "merged.parquet")
    merged = SenseInventory.load(tmp_path / "merged.parquet")
    term, *everyday = merged.senses("bank", "NOUN")
    assert tuple(everyday) == wordnet.senses("bank", "NOUN")
    assert (term.key, term.count) == ("memory", max(sense.count for sense in everyday))
    assert (merged.notice, merged.lemmatize("geese")) == (wordnet.notice, ["goose"])
    with pytest.raises(WSDError, match="is in both"):
        load(HEADER + "bank,bank%1:17:01::,a slope").merge()
