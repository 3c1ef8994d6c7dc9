import pytest
from finder_data import document_examples
from finder_training import score_finder, train_finder

from hf_wsd.corpora.semcor import SemcorToken
from hf_wsd.targets import TargetFinder


def token(text, key=None, tag="NN", undecided=False):
    return SemcorToken(text, tag, (key,) if key else (), False, undecided)


SENTENCES = [
    [token("it"), token("took place", "take_place%2:30:00::"), token("here", "here%4:02:00::")],
    [
        token("he"),
        token("took", "take%2:38:09::"),
        token("place", "place%1:15:00::"),
        token("cards", "card%1:06:00::"),
    ],
    [token("a"), token("duck", "duck%1:05:00::")],
    [token("we"), token("duck", "duck%2:38:00::")],
]


@pytest.fixture(scope="module")
def lexicon(processor):
    return processor.resolver.lexicon


def test_learns_when_words_form_an_expression_and_survives_saving(lexicon, tmp_path):
    examples = list(document_examples("brown1/x", SENTENCES, lexicon, None))
    assert sum(len(example.targets) for example in examples) == 7
    train_finder(examples * 3, epochs=150, threshold=0.5, seed=0).save(tmp_path / "finder.safetensors")
    finder = TargetFinder.load(tmp_path / "finder.safetensors")
    assert score_finder(finder, examples, lexicon) == {"precision": 1, "recall": 1, "span_recall": 1}


def test_an_unannotated_word_is_no_negative_example_where_only_verbs_are_tagged(lexicon):
    (example,) = document_examples("brownv/x", [[token("a", tag="DT"), token("duck", undecided=True)]], lexicon, None)
    assert example.right_none == [True, False]
    assert [row[0] for row, right in zip(example.readings, example.right_readings, strict=True) if right] == [
        "lemma duck NOUN"
    ]


def test_a_documents_own_tags_are_taken_out_of_the_counts(lexicon, wordnet):
    count = sum(sense.count for sense in wordnet.senses("dentist"))
    example, *_ = document_examples("brown1/x", [[token("dentist", "dentist%1:18:00::")]] * count, lexicon, None)
    assert count > 0
    assert "count NOUN one 0" in example.readings[0]
