import pytest
from tiny import DATA

from hf_wsd import WSDError, load_corpus
from hf_wsd.corpora import parse_record
from hf_wsd.limits import MAX_CANDIDATES, MAX_DEFINITION, MAX_TEXT


@pytest.fixture
def words(tmp_path):
    def words(content):
        (tmp_path / "in.csv").write_bytes(content.encode())
        rows = load_corpus(tmp_path / "in.csv")
        return [
            (row["text"][target["start"] : target["end"]], target["start"])
            for row in rows
            for target in row["targets"] or ()
        ]

    return words


def test_a_labelled_row_is_a_record_with_one_target():
    corpus = load_corpus(DATA / "labelled.csv")
    assert list(corpus["id"]) == ["007", "008", "009"]
    assert [(target["start"], target["end"]) for (target,) in corpus["targets"]] == [(15, 19), (4, 16), (1, 6)]
    assert corpus[0]["targets"][0]["gold"] == ["bank%1:17:01::"]


def test_a_word_is_a_whole_word_and_offsets_choose_among_several(words):
    assert words("text,word,sense\nan embankment or bank,bank,x") == [("bank", 17)]
    assert words("text,word,start,end,sense\nbank to bank,bank,8.0,12.0,x\nbank to bank,,0,4,x") == [
        ("bank", 8),
        ("bank", 0),
    ]


@pytest.mark.parametrize("offsets", ["2,6", "3,7"])
def test_a_word_settles_how_windows_line_ends_were_counted(words, offsets):
    assert words(f'text,word,start,end,sense\r\n"a\r\nbank",bank,{offsets},x\r\n') == [("bank", 2)]


def test_rows_with_no_sense_are_reported(words, caplog):
    assert words("text,word,sense\na bank,bank,x\na note,,") == [("bank", 2)]
    assert "1 rows have no sense, the first on line 3" in caplog.text


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("Bank to bank,bank,,,x", "occurs 2 times"),
        ("two banks,bank,,,x", "'bank' is not in the text"),
        ("a bank,,,,x", "needs a `word`"),
        ("a bank,,2,,x", "`end` must be a whole number"),
        ("a bank,bank,3,7,x", "cover 'ank', not the word 'bank'"),
        ("a bank,,2,5,x", "cover 'ban', which is no whole word"),
        ("a bank,,2,9,x", "outside the text"),
        ('"a\r\nbank",,2,6,x', "Windows line end"),
    ],
)
def test_an_unclear_target_is_named_with_its_line(words, row, message):
    with pytest.raises(WSDError, match=f"in.csv, line 3.*{message}"):
        words(f"text,word,start,end,sense\n\n{row}")


def test_input_past_a_limit_is_refused():
    with pytest.raises(WSDError, match="record 0: the text has 5,000,001 characters"):
        parse_record("a" * (MAX_TEXT + 1))
    for candidates, message in (
        ([str(key) for key in range(MAX_CANDIDATES + 1)], "1,001 candidates"),
        ([{"sense": "a", "definition": "x" * (MAX_DEFINITION + 1)}], "10,001 characters"),
    ):
        with pytest.raises(WSDError, match=f"target 0: .* {message}"):
            parse_record({"text": "a", "targets": [{"start": 0, "end": 1, "candidates": candidates}]})
