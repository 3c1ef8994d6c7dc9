import re
import shutil
import textwrap

import nltk
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import DATA

from hf_wsd import WSDError, hold_out_documents, load_corpus
from hf_wsd.corpora import read_keys
from hf_wsd.corpora.plain_text import text_records

XML = (DATA / "sample.data.xml").read_text(encoding="utf-8")


def words(corpus):
    return [row["text"][target["start"] : target["end"]] for row in corpus for target in row["targets"]]


def test_xml_passages_cross_sentences_but_not_documents():
    corpus = load_corpus(DATA / "sample.data.xml")
    assert list(corpus["text"]) == [
        "The fire engine stopped . It was on the river bank .",
        "Zoë & I robbed no banks .",
    ]
    assert list(corpus["document"]) == ["d000", "d001"]
    assert words(corpus) == ["fire engine", "stopped", "bank", "banks"]
    assert corpus[1]["targets"][0]["gold"] == ["bank%1:14:00::", "bank%1:06:00::"]
    sentences = load_corpus(DATA / "sample.data.xml", max_words=0)
    assert len(sentences) == 3
    assert words(sentences) == words(corpus)


def test_json_lines_have_the_same_schema():
    corpus = load_corpus(DATA / "sample.jsonl")
    assert corpus.features == load_corpus(DATA / "sample.data.xml").features
    assert words(corpus) == ["bank", "fire engines", "Python"]
    assert corpus[0]["id"] == "007"
    assert corpus[2]["targets"][0]["candidates"][1]["definition"] == "a large snake"


def test_a_saved_dataset_loads_as_itself(tmp_path):
    corpus = load_corpus(DATA / "sample.jsonl")
    corpus.to_json(tmp_path / "again.jsonl")
    assert load_corpus(tmp_path / "again.jsonl").to_list() == corpus.to_list()


@pytest.mark.parametrize("name", ["sample.jsonl", "sample.data.xml"])
def test_windows_files_read_like_clean_ones(name, tmp_path):
    for file in DATA.glob("sample.*"):
        (tmp_path / file.name).write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert load_corpus(tmp_path / name).to_list() == load_corpus(DATA / name).to_list()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": "a"}\n\n{"text": ', "a.jsonl, line 3: bad JSON"),
        ("a.jsonl", "[1]", "a.jsonl, line 1: expected one record"),
        (
            "a.jsonl",
            '{"text": "a", "targets": [{"start": 0, "end": 9}]}',
            "a.jsonl, line 1, target 0: offsets",
        ),
        ("a.jsonl", '{"text": "a"}\n{"text": "é"}'.encode("cp1252"), "a.jsonl, line 2: this is not UTF-8"),
        ("a.jsonl", "\n", "no records"),
        ("a.jsonl", None, "a.jsonl: No such file"),
        ("a.xml", None, "a.xml: No such file"),
        ("a.xml", XML.replace("stopped</instance>", "stopped</wf>"), "a.xml, line 7: bad XML"),
        (
            "a.xml",
            XML.replace('"stop" pos="VERB"', '"stop" pos="X"'),
            "a.xml, line 7: unknown part of speech 'X'",
        ),
        (
            "a.xml",
            XML.replace("s000.t001", "s000.t000"),
            "a.xml, line 7: each <instance> needs an id of its own",
        ),
        ("a.xml", "<html></html>", "a.xml, line 1: unexpected <html>"),
        ("a.xml", '<!DOCTYPE c [<!ENTITY e "x">]><corpus/>', "entity 'e' is not expanded"),
        ("a.docx", "", 'expected "semcor"'),
    ],
)
def test_bad_files_are_named_with_their_line(name, content, message, tmp_path):
    if content is not None:
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    with pytest.raises(WSDError, match=re.escape(message)):
        load_corpus(tmp_path / name)


def test_keys_of_another_file_are_refused(tmp_path):
    shutil.copy(DATA / "sample.data.xml", tmp_path)
    assert load_corpus(tmp_path / "sample.data.xml")[0]["targets"][0]["gold"] is None
    (tmp_path / "sample.gold.key.txt").write_text("d9 bank%1:17:01::")
    with pytest.raises(WSDError, match=r"1 ids are not in .* 'd9'"):
        load_corpus(tmp_path / "sample.data.xml")


def test_key_files(tmp_path):
    path = tmp_path / "key.txt"
    path.write_text("a\tx\n\nb  y z \na w\nc\n")
    assert read_keys(path, allow_unanswered=True) == {"a": ["x", "w"], "b": ["y", "z"], "c": []}
    with pytest.raises(WSDError, match="line 5: expected an id and its senses"):
        read_keys(path)


def test_holding_out_documents():
    corpus = load_corpus(DATA / "sample.data.xml", max_words=0)
    train, dev = hold_out_documents(corpus, ["d001"])
    assert (list(train["document"]), list(dev["document"])) == (["d000", "d000"], ["d001"])
    with pytest.raises(WSDError, match="no document 'd7'"):
        hold_out_documents(corpus, ["d7"])


def test_text_files_keep_wrapped_sentences_whole_and_lists_apart():
    lines = ["Two fire", 'engines came."', "One left.", "", "river bank", "savings bank"]
    assert [(row["line"], row["text"]) for row in text_records(lines, join_lines=True)] == [
        (1, 'Two fire\nengines came."'),
        (3, "One left."),
        (5, "river bank"),
        (6, "savings bank"),
    ]
    assert [row["text"] for row in text_records(lines, join_lines=False)] == [line for line in lines if line]


@pytest.mark.parametrize(
    "records",
    [
        ["looking for a quiet place to eat by the river", "we found one", "Lovely staff!"],
        ["The parcel came late and the box was torn", "Great price!"],
        ["Central bank raises its rates again this spring", "River bursts its banks after a night of rain", "Why?"],
        ["Things to buy", "- a loaf and", "- some milk."],
        [
            "A heading",
            "When the rain had stopped we walked down to the old\nmill and wrote out a short list, which\nran:",
        ],
        ["when the rain had stopped we walked down to see\nhow high the water had risen over the night and\nday."],
        ["When the rain had stopped at last we all walked down the hill to see\nJohn."],
        ["The govern-\nment sold it to Mr.\nSmith, who gave it to the\nNavy."],
    ],
)
def test_lines_are_joined_only_where_they_were_wrapped(records):
    assert [row["text"] for row in text_records("\n".join(records).split("\n"), join_lines=True)] == records


@given(
    st.integers(50, 120), st.lists(st.sampled_from(["river", "we", "Thames", "fished", "it", "beside"]), max_size=90)
)
def test_a_sentence_wrapped_at_any_usual_width_is_one_record(width, words):
    lines = textwrap.wrap(" ".join(["Then", *["slowly"] * 20, *words, "stopped."]), width)
    assert list(text_records(["", *lines], join_lines=True)) == [{"line": 2, "text": "\n".join(lines)}]


SEMCOR_FILE = """<contextfile><context><p><s snum="1">
<wf cmd="done" pos="NNP" lemma="person" lexsn="1:03:00::" pn="person">Ann_Lee</wf>
<wf cmd="done" pos="VB" lemma="give_up" lexsn="2:40:00::;2:40:01::">gave_up</wf>
<wf cmd="done" pos="JJ" lemma="recent" lexsn="5:00:00:past(a):00">recent</wf>
<wf cmd="done" pos="NN" lemma="log" lexsn="1:27:99::">logs</wf><punc>''</punc>
</s></p></context></contextfile>"""


def test_missing_semcor_is_fetched_through_nltk(monkeypatch, tmp_path, caplog):
    def download(name, **options):
        folder = tmp_path / "corpora" / name / "brown1" / "tagfiles"
        folder.mkdir(parents=True)
        (folder / "br-x01.xml").write_text(SEMCOR_FILE)

    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    monkeypatch.setattr(nltk, "download", download)
    corpus = load_corpus("semcor")
    assert (corpus[0]["document"], corpus[0]["text"]) == ("brown1/br-x01", 'Ann Lee gave up recent logs "')
    assert words(corpus) == ["Ann Lee", "gave up", "recent"]
    assert corpus[0]["targets"][1]["gold"] == ["give_up%2:40:00::", "give_up%2:40:01::"]
    assert "1 annotations have no key in WordNet 3.0" in caplog.text
    assert words(load_corpus("semcor", names=False)) == ["gave up", "recent"]


def test_semcor_that_cannot_be_fetched_says_how_to_get_it(monkeypatch, tmp_path):
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    monkeypatch.setattr(nltk, "download", lambda *args, **options: False)
    with pytest.raises(WSDError, match=r"python -m nltk\.downloader semcor.*NLTK_DATA"):
        load_corpus("semcor")


@pytest.mark.slow
def test_real_semcor_has_its_known_counts(benchmark_data, caplog):
    corpus = load_corpus("semcor", max_words=0)
    assert len(corpus) == 37_176
    assert len(set(corpus["document"])) == 352
    assert sum(map(len, corpus["targets"])) == 226_036
    assert "8,100 annotations have no key" in caplog.text
