"""A bi-encoder's part in choosing a word's lemma, part of speech and span."""

import itertools

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from tiny import TASK, candidate_scores, record
from transformers import pipeline

from hf_wsd import Sense, SenseInventory
from hf_wsd.corpora import parse_record

WEIGHT = 50  # Enough for a random model to overrule the finder.
WORDS = ["she", "turned", "it", "down", "fire", "engine", "room", "saw", "glasses", "left", "the", "take", "off", "."]
TEXTS = st.lists(st.sampled_from(WORDS), max_size=10).map(" ".join)


@pytest.fixture(scope="module")
def wilful(saved_model):
    wsd = pipeline(TASK, model=saved_model)
    wsd.model.config.reading_weight = WEIGHT
    return wsd


def test_a_reading_wins_by_the_finders_logit_and_its_best_sense(wilful, wsd):
    text, resolver = "She saw glasses left near the light fire.", wilful.processor.resolver
    overruled = 0
    for word in ("saw", "glasses", "left", "light", "fire"):
        asked = record(text, word)
        analyses = resolver.analyses(text, parse_record(asked).targets[0])
        (options,) = resolver.finder.weigh(text, [analyses], resolver.lexicon)
        totals = {}
        for _, (_, _, lemma, pos), logit, _ in options:
            with torch.no_grad():
                logits = wilful.model(**wilful.processor([record(text, word, lemma=lemma, pos=pos)])).logits
            totals[lemma, pos] = logit + WEIGHT * logits.max().item()
        (result,), (plain,) = wilful(asked), wsd(asked)
        assert (result["lemma"], result["pos"]) == max(totals, key=totals.get)
        overruled += (result["lemma"], result["pos"]) != (plain["lemma"], plain["pos"])
    assert overruled


@settings(max_examples=30)
@given(TEXTS)
def test_winners_never_overlap_and_score_as_they_would_alone(wilful, text):
    results = wilful(text, top_k=99)
    assert all(first["end"] <= second["start"] for first, second in itertools.pairwise(results))
    targets = [{name: result[name] for name in ("start", "end", "lemma", "pos")} for result in results]
    for found, alone in zip(results, wilful({"text": text, "targets": targets}, top_k=99), strict=True):
        assert candidate_scores(found) == pytest.approx(candidate_scores(alone), abs=1e-4)


def test_what_the_caller_states_is_kept(wilful):
    text = "She saw glasses."
    for pos in ("NOUN", "VERB"):
        assert wilful(record(text, "saw", pos=pos))[0]["pos"] == pos
    for lemma in ("glass", "glasses"):
        assert wilful(record(text, "glasses", lemma=lemma))[0]["lemma"] == lemma


def test_a_glossarys_term_is_never_taken_as_a_particle(saved_model):
    terms = SenseInventory.from_senses([Sense("outage", "down", "out of service")])
    wsd = pipeline(TASK, model=saved_model, inventory=terms.merge())
    assert [result["lemma"] for result in wsd("She turned it down.")] == ["turn", "down"]
