import pytest
from held_out import without_counts_of, without_held_out_examples
from tiny import record

from hf_wsd import Sense, SenseInventory, WSDTrainingArguments
from hf_wsd.targets.sense_examples import example_records, is_held_out, mentions
from hf_wsd.training.examples import training_examples


@pytest.mark.parametrize(
    ("key", "text", "written"),
    [
        ("goose%1:05:00::", "Wild Geese flew by.", ["Geese"]),
        ("car%1:06:00::", "two autos in a cart", ["autos"]),
        ("fire_engine%1:06:00::", "the fire-engines came", ["fire-engines"]),
        ("bank%1:17:01::", "he is banking on it", []),
    ],
)
def test_a_senses_word_is_found_in_any_form(wordnet, key, text, written):
    assert [text[start:end] for start, end, _ in mentions(wordnet[key], text, wordnet.exceptions)] == written


def test_an_example_becomes_a_record_for_the_ambiguous_word_that_it_uses_once():
    held_out = next(filter(is_held_out, ("w" + letter for letter in "abcdefghijklmnopqrstuvwxyz")))
    shared = {"synonyms": ("car", "auto"), "examples": ("two cars", "an auto", "car after car", "a bus")}
    senses = [Sense(f"{lemma}1", lemma, "a vehicle", "NOUN", **shared) for lemma in ("car", "auto")]
    senses += [Sense("car2", "car", "a carriage"), Sense("w2", held_out, "two", examples=("none",))]
    inventory = SenseInventory.from_senses([*senses, Sense("w1", held_out, "one", examples=(held_out,))])
    assert list(example_records(inventory)) == [record("two cars", "cars", lemma="car", pos="NOUN", gold=["car1"])]
    assert [row["text"] for row in example_records(inventory, held_out=True)] == [held_out]
    blind = without_held_out_examples(inventory)
    assert [sense.key for sense in blind if sense.examples] == ["auto1", "car1"]


def test_training_on_an_example_shows_no_example_and_no_count(processor, wordnet, tmp_path):
    bank = wordnet["bank%1:17:01::"]
    texts = (bank.examples[0], "a steep bank", f"At dusk {bank.examples[0]}.")
    records = [record(text, "bank", pos="NOUN", gold=[bank.key]) for text in texts]
    (same,), (other,), (longer,) = training_examples(records, processor, WSDTrainingArguments(tmp_path))
    assert not any(sense.examples or sense.count for sense in same.senses)
    assert other.senses == wordnet.senses("bank", "NOUN")
    assert (longer.senses[0].examples, longer.senses[1:]) == (bank.examples[1:], other.senses[1:])


def test_held_out_text_is_taken_out_of_the_counts(wordnet):
    keys = ["bank%1:17:01::", "bank%1:17:01::", "bank%1:04:00::"]
    reduced = without_counts_of(wordnet, [record("a bank", "bank", gold=[key]) for key in keys])
    before, after = ([sense.count for sense in inventory.senses("bank", "NOUN")] for inventory in (wordnet, reduced))
    assert (after, before[-1]) == ([before[0] - 2, *before[1:]], 0)
    assert reduced.related(reduced[keys[0]])


def test_related_senses_are_wordnets_and_survive_merging_and_saving(wordnet, tmp_path):
    term = Sense("k", "car", "a custom app resource")
    SenseInventory.from_senses([term]).merge().save(tmp_path / "merged.parquet")
    for inventory in (wordnet, SenseInventory.load(tmp_path / "merged.parquet")):
        related = {sense.synset for sense in inventory.related(wordnet["car%1:06:00::"])}
        assert {"accelerator.n.01", "ambulance.n.01"} <= related
        assert "car.n.02" not in related
        assert inventory.related(term) == []
