import subprocess
import sys

import pytest
import spacy
from spacy.tokens import Doc, DocBin
from tiny import DATA

from hf_wsd.spacy_component import SenseTagger


@pytest.fixture(scope="module")
def nlp():
    return spacy.blank("en")


def test_a_bare_doc_gets_what_the_pipeline_finds(nlp, either_wsd):
    text = "Two fire engines stood on the bank."
    doc, results = SenseTagger(either_wsd)(nlp(text)), either_wsd(text)
    spans = doc.spans["senses"]
    assert [(span.text, span._.sense, span.label_) for span in spans] == [
        (r["word"], r["sense"], r["sense"]) for r in results
    ]
    assert doc[1]._.sense == doc[2]._.sense == doc[1:3]._.sense == "fire_engine%1:06:00::"
    assert doc[1:2]._.sense is doc[5]._.sense is None


def test_a_bare_doc_leaves_out_what_is_only_part_of_a_token(nlp, wsd):
    assert [result["word"] for result in wsd("geese/ducks swim")] == ["geese", "ducks", "swim"]
    doc = SenseTagger(wsd)(Doc(nlp.vocab, ["geese/ducks", "swim"]))
    assert [span.text for span in doc.spans["senses"]] == ["swim"]


def test_a_separated_phrasal_verb_outranks_spacys_lemma(nlp, wsd):
    words, tags = ["I", "turned", "it", "down"], ["PRON", "VERB", "PRON", "ADP"]
    doc = SenseTagger(wsd)(Doc(nlp.vocab, words, pos=tags, lemmas=["I", "turn", "it", "down"]))
    assert [span._.wsd["lemma"] for span in doc.spans["senses"]] == ["turn_down"]


@pytest.mark.parametrize("tags", [{"pos": ["PRON", "VERB", "DET", "NOUN"]}, {"tags": ["PRP", "VBP", "DT", "NNS"]}])
def test_spacys_tags_and_lemmas_are_followed(nlp, wsd, tags):
    doc = Doc(nlp.vocab, ["I", "saw", "the", "glasses"], lemmas=["I", "saw", "the", "glasses"], **tags)
    SenseTagger(wsd)(doc)
    assert [token._.sense and token._.sense.split(":")[0] for token in doc] == [None, "saw%2", None, "glasses%1"]
    doc[1].lemma_, doc[3].lemma_ = "see", "no such lemma"
    SenseTagger(wsd)(doc)
    assert (doc[1]._.wsd["lemma"], doc[3]._.wsd["pos"]) == ("see", "NOUN")


def test_a_pipeline_with_a_glossary_and_its_docs_can_be_saved(saved_model, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("hf_wsd", config={"model": saved_model, "inventory": str(DATA / "terms.csv")})
    nlp.to_disk(tmp_path)
    stored = DocBin(store_user_data=True, docs=spacy.load(tmp_path).pipe(["Buy Florbnax for us.", ""]))
    first, empty = DocBin(store_user_data=True).from_bytes(stored.to_bytes()).get_docs(nlp.vocab)
    assert [token._.sense for token in first] == [None, "007", None, None, None]
    assert len(empty.spans["senses"]) == 0


def test_joined_and_cut_documents_keep_their_senses_at_their_new_offsets(nlp, wsd):
    docs = [SenseTagger(wsd)(nlp(text)) for text in ("A river bank.", "Two fire engines came.")]
    joined = Doc.from_docs(docs)
    assert [span._.sense for span in joined.spans["senses"]] == [s._.sense for doc in docs for s in doc.spans["senses"]]
    for doc in (joined, joined[4:].as_doc(copy_user_data=True)):
        results = [token._.wsd for token in doc if token._.wsd]
        assert (
            [doc.text[result["start"] : result["end"]] for result in results]
            == [result["word"] for result in results]
            != []
        )


def test_a_device_may_be_a_number(saved_model):
    nlp = spacy.blank("en")
    nlp.add_pipe("hf_wsd", config={"model": saved_model, "device": 0})
    assert nlp("a wide river")[2]._.sense == "river%1:17:00::"


def test_spacy_alone_imports_no_transformers():
    program = "import spacy, sys; print(spacy.blank('en').has_factory('hf_wsd'), 'transformers' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["True", "False"]
