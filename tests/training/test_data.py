import gzip
import json
import re

import nltk
import pytest
from tiny import ROOT, record

from hf_wsd import WSDError, load_corpus
from hf_wsd.corpora import count_senses
from hf_wsd.training.data import load_data, recounted
from hf_wsd.training.recipe import RunArguments

SENTENCE = """<contextfile><s snum="7"><wf pos="DT">The</wf><punc>,</punc>
<wf pos="NN" lemma="bank" lexsn="1:17:01::">bank</wf>
<wf pos="NN" lemma="bat" lexsn="1:05:00::">bat</wf></s></contextfile>"""
HEADER = "document\tsentence\tword\ttext\tsenses\n"


@pytest.fixture
def semcor(tmp_path, monkeypatch):
    for name in ("brown1/tagfiles/br-x01.xml", "brown1/tagfiles/br-x02.xml", "brownv/tagfiles/br-x03.xml"):
        (path := tmp_path / "corpora" / "semcor" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(SENTENCE)
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    monkeypatch.chdir(tmp_path)


def test_corpora_are_corrected_joined_and_counted(semcor, tmp_path, processor, wordnet):
    rows = [f"brown1/br-x0{number}\t7\t2\tbank\tbank%1:14:00::\n" for number in (1, 2)]
    (tmp_path / "fixes.tsv").write_text(HEADER + "".join(rows) + "brown1/br-x01\t7\t3\tbat\t\n")
    first, second = record("a bank, a bat", "bank", gold="bank.n.02"), record("a bank, a bat", "bat", gold="bat.n.02")
    second["targets"] += record("a bank, a bat", "bank", gold="bank.n.03")["targets"]
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(json.dumps(first).encode()))
    (tmp_path / "b.jsonl").write_text(json.dumps(second))
    run = RunArguments(
        train_data=["semcor", "a.jsonl.gz", "b.jsonl"],
        corrections="fixes.tsv",
        left_out_documents=["brownv/"],
        held_out_documents=["brown1/br-x02"],
    )
    train, dev = load_data(run)
    assert [[(target["gold"], bool(target["no_sense"])) for target in row["targets"]] for row in train] == [
        [(["bank%1:14:00::"], False), ([], True)],
        [(["bank.n.02"], False), (["bat.n.02"], False)],
    ]
    assert count_senses(dev) == {"bank%1:17:01::": 1, "bat%1:05:00::": 1}

    train, inventory = recounted(run, train, processor.resolver)
    senses = (*wordnet.senses("bank"), *wordnet.senses("bat"))
    changes = {sense.key: change for sense in senses if (change := inventory[sense.key].count - sense.count)}
    assert changes == {"bank%1:17:01::": -1, "bank%1:14:00::": 2, "bat%1:05:00::": -1, "bat%1:04:00::": 1}
    assert all(target["in_counts"] for row in train for target in row["targets"])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("brown1/br-x01\t7\t3\tbank\tbank%1:14:00::", "line 2: SemCor has 'bat' there, not 'bank'"),
        ("brown1/br-x01\t8\t2\tbank\tbank%1:14:00::", "line 2: SemCor has no such document, sentence or word"),
        ("brown1/br-x01\t7\t2\tbank\tbank%1:14:99::", "line 2: 'bank%1:14:99::' is not a sense key"),
        ("brown1/br-x01\tseven\t2\tbank\t", "line 2: `sentence` and `word` must be whole numbers"),
    ],
)
def test_a_correction_that_does_not_match_is_an_error(semcor, tmp_path, row, message):
    (tmp_path / "fixes.tsv").write_text(HEADER + row)
    with pytest.raises(WSDError, match=message):
        load_corpus("semcor", corrections="fixes.tsv")


@pytest.mark.slow
def test_no_labelled_text_is_from_a_test_set_or_a_development_document(benchmark_data):
    def runs(text):
        words = re.findall(r"\w+", text.lower())
        return set(zip(*(words[start:] for start in range(10)), strict=False))

    tested = set().union(*map(runs, load_corpus(benchmark_data / "raganato" / "ALL" / "ALL.data.xml")["text"]))
    documents = {}
    for file in (ROOT / "labels").glob("*.jsonl.gz"):
        rows = list(map(json.loads, gzip.decompress(file.read_bytes()).splitlines()))
        assert [row["text"] for row in rows if not tested.isdisjoint(runs(row["text"]))] == []
        documents[file.name] = {row["document"] for row in rows}
    assert documents.pop("masc-dev.jsonl.gz").isdisjoint(set().union(*documents.values()))
