import itertools
import json
import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_wsd.targets.words import split_words


@pytest.fixture(scope="module")
def lexicon(processor):
    return processor.resolver.lexicon


def found(wsd, text):
    return {result["word"]: (result["lemma"], result["pos"]) for result in wsd(text)}


@given(st.text())
def test_words_cover_all_but_the_spaces(text):
    words = split_words(text)
    assert all(text[word.start : word.end] == word.text for word in words)
    assert "".join(word.text for word in words) == "".join(text.split())


@pytest.mark.parametrize(
    ("phrase", "lemma", "pos"),
    [
        ("attorneys general", "attorney_general", "NOUN"),
        ("gave\n up", "give_up", "VERB"),
        ("change-ringing", "change_ringing", "NOUN"),
        ("long term", "long-term", "ADJ"),
        ("over-all", "overall", "ADJ"),
        ("U.S.", "u.s.", "NOUN"),
        ("km/h", "km/h", "NOUN"),
        ("o’clock", "o'clock", "ADV"),
        ("Cafe\u0301s", "cafe", "NOUN"),
        ("’re", "be", "VERB"),
        ("made up Her mind", "make_up_one's_mind", "VERB"),
        ("prides itself", "pride_oneself", "VERB"),
    ],
)
def test_the_lexicon_matches_lemmas_as_people_write_them(lexicon, phrase, lemma, pos):
    assert (lemma, pos) in {(reading.lemma, reading.pos) for reading in lexicon.readings_of(phrase)}


@pytest.mark.parametrize("text", ["fire\n\nengine", "fire - engine", "fire, engine"])
def test_expressions_stop_at_paragraphs_and_punctuation(lexicon, text):
    assert {reading.lemma for reading in lexicon.readings(split_words(text))} == {"fire", "engine"}


@pytest.mark.parametrize(
    ("text", "word", "expected"),
    [
        ("Three mice hid.", "mice", ("mouse", "NOUN")),
        ("They duck under the rope.", "duck", ("duck", "VERB")),
        ("He felt the cold.", "felt", ("feel", "VERB")),
        ("We can leave.", "can", None),
        ("I don't think it is in there.", "don", None),
        ("I won’t go.", "won", None),
        ("Read https://example.com/bank today.", "bank", None),
        ("THE DOG CHASED THE BALL", "CHASED", ("chase", "VERB")),
        ("She finally gave up smoking.", "gave up", ("give_up", "VERB")),
        ("He left the U.S.S.R. early.", "U.S.", None),
        ("He left the U.S. early.", "U.S.", ("u.s.", "NOUN")),
        ("She turned it down.", "turned", ("turn_down", "VERB")),
        ("She turned it down.", "down", None),
        ("She turned it down the hill.", "turned", ("turn", "VERB")),
        ("It is good in its way.", "in its way", None),
        ("They sell real estate.", "real estate", ("real_estate", "NOUN")),
    ],
)
def test_finds_lemmas_and_parts_of_speech_from_context(wsd, text, word, expected):
    assert found(wsd, text).get(word) == expected


def test_the_longest_match_does_not_always_win(wsd, lexicon):
    assert lexicon.readings_of("go to")
    assert "go" in found(wsd, "We go to the market.")


def test_a_long_text_is_read_like_its_parts(wsd):
    results = wsd("The geese followed two fire engines. " * 700)
    assert [result["word"] for result in results if result["pos"] != "ADJ"] == [
        "geese",
        "followed",
        "fire engines",
    ] * 700


PIECES = st.one_of(
    st.sampled_from(["bank", " fire engine", " ", "\r\n", "’s", "İ", "ß", "-", "\ud800"]), st.text(max_size=4)
)


@given(st.lists(PIECES, max_size=12).map("".join))
def test_offsets_hold_for_any_text(wsd, text):
    results = wsd(text := f"{text}\n\nThe dentist smiled.\n\n{text}")
    middle = text.index("dentist smiled")
    assert (middle, middle + 7, "dentist") in [(result["start"], result["end"], result["lemma"]) for result in results]
    assert all(text[result["start"] : result["end"]] == result["word"] and result["sense"] for result in results)
    assert all(first["end"] <= second["start"] for first, second in itertools.pairwise(results))


def test_reported_raw_text_cases(wsd):
    if not os.environ.get("HF_WSD_TEST_CASES"):
        pytest.skip("HF_WSD_TEST_CASES does not name a file of cases")
    cases = [json.loads(line) for line in Path(os.environ["HF_WSD_TEST_CASES"]).read_bytes().splitlines()]
    assert cases
    for case in cases:
        results = wsd(case["text"])
        if "word" not in case:
            assert results == [], case["why"]
        elif case["expect"] is None:
            assert not [r for r in results if r["start"] < case["end"] and case["start"] < r["end"]], case["why"]
        else:
            expected = {name: case[name] for name in ("word", "start", "end")} | case["expect"]
            assert expected in [{name: result[name] for name in expected} for result in results], case["why"]


def test_texts_that_are_read_together_get_what_each_gets_alone(processor, lexicon):
    texts = ["They saw the saw.", "", "the of", "Two fire engines took off. " * 500, "Time flies like an arrow."]
    finder = processor.target_finder
    choices = finder.choices_in_each([(text, ()) for text in texts], lexicon)
    together = [[best.reading for (best,) in of_text] for of_text in choices]
    assert together == [finder.find(text, lexicon) for text in texts]
    assert [target.pos for target in together[0]] == ["VERB", "NOUN"]
