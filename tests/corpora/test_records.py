import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_wsd import WSDError
from hf_wsd.corpora import parse_record


def target(**fields):
    return {"text": "a bank", "targets": [{"start": 2, "end": 6} | fields]}


@given(st.lists(st.text(min_size=1).filter(str.strip), min_size=1, max_size=8), st.data())
def test_tokens_stand_for_their_join(tokens, data):
    index = data.draw(st.integers(0, len(tokens) - 1))
    length = data.draw(st.integers(1, len(tokens) - index))
    record = parse_record({"tokens": tokens, "targets": [{"index": index, "length": length}]})
    (found,) = record.targets
    assert record.text == " ".join(tokens)
    assert record.text[found.start : found.end] == " ".join(tokens[index : index + length])


def test_fields_are_normalised_and_none_is_absent():
    (found,) = parse_record(target(lemma="Fire Engine", pos="nns", gold="key", candidates=None, note=1)).targets
    assert (found.lemma, found.pos, found.gold, found.candidates) == ("fire_engine", "NOUN", ("key",), None)
    assert parse_record({"text": "a", "targets": None, "target": 1}).targets is None
    assert parse_record({"text": "a", "targets": []}).targets == ()


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        (target(end=7), "record 3, target 0: offsets 2..7 are outside the text, which has 6 characters"),
        (target(start=-1, id="t9"), "record 3, target t9: offsets -1..6 are outside"),
        (target(end=2), "cover no word"),
        (target(start=1, end=2), "cover no word"),
        (target(start="2"), '"start" must be a whole number'),
        (target(start=True), '"start" must be a whole number'),
        (target(pos="DET"), "record 3, target 0: unknown part of speech 'DET'"),
        (target(POS="NOUN"), "unknown field 'POS'. Did you mean 'pos'?"),
        (target(gold=[1]), '"gold" must be a list of strings'),
        (target(candidates=[{"definition": "x"}]), "a candidate is"),
        (target(candidates=["a", "a"]), "'a' is given twice"),
        ({"text": "a", "targets": [{"index": 0}]}, '"index" needs "tokens"'),
        ({"tokens": ["a"], "targets": [{"index": 1}]}, "outside the 1 tokens"),
        ({"text": "a", "targets": {"start": 0}}, '"targets" must be a list'),
        ({"text": "a", "Targets": []}, "Did you mean 'targets'?"),
        ({"tokens": "a bank"}, '"tokens" must be a list of strings'),
        ({"sentence": "a"}, 'needs "text" or "tokens"'),
        (None, "record 3: expected a string"),
    ],
)
def test_bad_records_are_named(raw, message):
    with pytest.raises(WSDError, match=re.escape(message)):
        parse_record(raw, "record 3")
