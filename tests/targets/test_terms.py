import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tiny import DATA, record

from hf_wsd import Sense, SenseInventory
from hf_wsd.corpora import parse_record
from hf_wsd.targets.resolver import TargetResolver


@pytest.fixture(scope="module")
def alone(processor):
    return TargetResolver(SenseInventory.load(DATA / "terms.csv"), processor.target_finder)


@pytest.fixture(scope="module")
def merged(alone):
    return TargetResolver(alone.inventory.merge(), alone.finder)


def found(resolver, raw):
    parsed = parse_record(raw)
    return {
        parsed.text[resolved.target.start : resolved.target.end]: [sense.key for sense in resolved.senses]
        for resolved in resolver.resolve(parsed)
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The US showed a cyst, they told us. Us? It was USED.", {"US": ["ultrasound", "country"]}),
        ("Two PODS broke their pod disruption budgets.", {"PODS": ["k8s.pod"], "pod disruption budgets": ["k8s.pdb"]}),
        ("Set a pod-disruption\nbudget.", {"pod-disruption\nbudget": ["k8s.pdb"]}),
        ("We florbnaxed it with Florbnax's help.", {"florbnaxed": ["007"], "Florbnax": ["007"]}),
        ("She grepped the log.", {"grepped": ["null"]}),
        ("C++ grew out of C, not c.", {"C++": ["cpp"], "C": ["c"]}),
        ("Corns grow in the corner.", {"Corns": ["nan"]}),
        ("They have patched the roof, and the patches hold.", {"patches": ["NA"]}),
        ("She sat on the bank.", {}),
    ],
)
def test_a_glossary_alone_finds_its_terms_and_nothing_else(alone, text, expected):
    assert found(alone, text) == expected


@pytest.mark.parametrize(
    "term", ["Node.js", "COVID-19", "snake_case", "H&E", "km/h", "Zoë", "5G", "it", "ЦБ", "β-blocker"]
)
def test_any_spelling_of_a_term_matches(alone, term):
    resolver = TargetResolver(SenseInventory.from_senses([Sense("own", term, "a thing")]), alone.finder)
    assert found(resolver, f"We read about {term} today.") == {term: ["own"]}


def test_merged_senses_compete_and_the_glossarys_lemmas_win(merged, wordnet):
    results = found(merged, "A pea pod fell, and they told us about the river.")
    assert results["pod"] == ["k8s.pod", *(sense.key for sense in wordnet.senses("pod", "NOUN"))]
    assert wordnet.senses("pea pod")
    assert results.keys() >= {"pea", "river"}
    assert "ultrasound" not in results.get("us", ())
    assert found(merged, "They have patched the roof.")["patched"] == [s.key for s in wordnet.senses("patch", "VERB")]


def test_merging_changes_nothing_in_a_text_without_terms(merged, processor):
    text = "The geese flew over two fire engines."
    assert found(merged, text) == found(processor.resolver, text)


def test_given_targets_follow_the_same_rules(alone, merged):
    assert found(alone, record("tell us", "us")) == {"us": []}
    assert found(alone, record("a river", "river")) == {"river": []}
    assert found(alone, record("two USs", "USs", lemma="US")) == {"USs": ["ultrasound", "country"]}
    assert found(merged, record("tell us", "us", lemma="us", pos="n")) == {"us": ["us%1:15:00::"]}
    assert found(merged, record("two pods", "pods"))["pods"][0] == "k8s.pod"


@settings(max_examples=60)
@given(
    st.lists(st.one_of(st.text(max_size=5), st.sampled_from(["US", " pods ", "C++", " bank", "-", "_"])), max_size=9)
)
def test_offsets_hold_and_targets_never_overlap_in_any_text(merged, pieces):
    text = "".join(pieces) + " Florbnax"
    targets = merged.resolve(parse_record(text))
    bounds = [bound for resolved in targets for bound in (resolved.target.start, resolved.target.end)]
    assert all(first <= second for first, second in itertools.pairwise([0, *bounds, len(text)]))
    assert all(resolved.senses for resolved in targets)
    assert text[bounds[-2] : bounds[-1]] == "Florbnax"
