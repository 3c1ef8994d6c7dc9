import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_wsd import WSDError
from hf_wsd.tables import read_table

CLEAN = 'text,sense,Note\n"a, b; c",007,NA\ncafé,null,nan\n'
ROWS = [{"text": "a, b; c", "sense": "007", "Note": "NA"}, {"text": "café", "sense": "null", "Note": "nan"}]


@pytest.fixture
def read(tmp_path):
    def read(content, required=("text", "sense")):
        (tmp_path / "in.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return [row for _, row in read_table(tmp_path / "in.csv", required)]

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        'sep=;\ntext;sense;Note\n"a, b; c";007;NA\ncafé;null;nan',
        "text\tsense\tNote\na, b; c\t007\tNA\ncafé\tnull\tnan\n",
        ' TEXT , Sense , Note\n"a, b; c", 007, NA\ncafé, null, nan\n',
        'Our terms, 2nd draft,,\n\n,text,sense,Note,\n,,,,\n,"a, b; c",007,NA,\n\n,café,null,nan,\n,,,,\n',
        CLEAN.replace("café", "text,sense,Note\ncafé"),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, content):
    assert read(content) == ROWS


def test_unquoted_text_stays_whole_where_nothing_else_could_be_meant(read):
    assert read('text\n"Stop," he said.\na, b; c\n', ["text"]) == [{"text": '"Stop," he said.'}, {"text": "a, b; c"}]
    assert read('text\tsense\n"Stop," he said.\t1\n') == [{"text": '"Stop," he said.', "sense": "1"}]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.encode("cp1252"), "line 3: this is not UTF-8"),
        ("title\ntext,sence\na,b", "line 2: there is no column 'sense'"),
        ("", "there is no column"),
        ("text,sense,Text\n", "line 1: there are two columns named 'text'"),
        ('text,sense\n"a\nb",1\nc, d,2\n', "line 4: this row has 3 cells"),
        ('text,sense\na,1\n"b,2\nc,3\n', "line 3: a quoted cell does not end"),
        ('sense\ttext\na\t"I went.\nb\tIt was shut.\nc\tI left."\n', "line 2: a quotation mark opens a cell"),
        ('sense,text\n1,"I went.\n2,I left."\n', "line 2: a quotation mark opens a cell"),
    ],
)
def test_what_is_ambiguous_is_named_with_its_line(read, content, message):
    with pytest.raises(WSDError, match=message):
        read(content)


@pytest.mark.parametrize("delimiter", [",", "\t"])
def test_a_quoted_cell_may_hold_lines(read, delimiter):
    assert read(f'sense{delimiter}text\n1{delimiter}"Dear Ann,\nWell, no."\n')[0]["text"] == "Dear Ann,\nWell, no."


@settings(max_examples=60)
@given(st.lists(st.tuples(st.text(), st.text(min_size=6).filter(str.strip)), max_size=4), st.sampled_from(",;\t|"))
def test_whatever_the_csv_module_writes_comes_back(read, rows, delimiter):
    stream = io.StringIO()
    csv.writer(stream, delimiter=delimiter).writerows([("text", "sense"), *rows])
    assert [tuple(row.values()) for row in read(stream.getvalue())] == rows
