import csv
import io
import json
import shutil
import subprocess
import sys

import pyarrow.parquet as pq
import pytest
from tiny import DATA, record, write_jsonl

from hf_wsd.cli import main
from hf_wsd.output import formats as writers

TEXT = "She sat on the bank of the river."


@pytest.fixture
def tag(cli, saved_model):
    return lambda *words, **options: cli("tag", *words, "--model", saved_model, **options)


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_the_table_shows_what_the_pipeline_gives(tag, wsd):
    table = [line.split() for line in tag(TEXT).splitlines()]
    for result in wsd(TEXT):
        row = f"{result['word']} {result['pos']} {result['sense']} {100 * result['score']:.1f} {result['definition']}"
        assert row.split() in table


def test_users_text_is_no_markup_or_terminal_code(tag, tmp_path):
    candidates = [{"sense": "[bold]a", "definition": "[/red] \x1b[2J"}]
    path = tmp_path / "in.jsonl"
    path.write_text(json.dumps({"text": "\x1b[0m x", "targets": [{"start": 5, "end": 6, "candidates": candidates}]}))
    table = tag("--input", path)
    assert "[bold]a" in table
    assert "[/red]" in table
    assert "\x1b" not in table


def test_jsonl_output_is_the_input_with_its_results_and_can_be_read_again(tag, tmp_path):
    tag("--input", DATA / "sample.jsonl", "--output", tmp_path / "out.jsonl")
    rows = lines((tmp_path / "out.jsonl").read_text())
    assert rows[0]["id"] == "007"
    assert rows[0]["targets"][0]["gold"] == ["bank%1:17:01::"]
    assert [target["word"] for row in rows for target in row["targets"]] == ["bank", "fire engines", "Python"]
    assert lines(tag("--input", tmp_path / "out.jsonl", "--format", "jsonl")) == rows


@pytest.mark.parametrize("content", [f"\ufeff{TEXT}\r\n\r\n", json.dumps({"text": TEXT})])
def test_standard_input_takes_text_or_json_lines(tag, monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
    (row,) = lines(tag("--input", "-", "--format", "jsonl"))
    assert row["text"] == TEXT
    assert [target["word"] for target in row["targets"]] == ["sat", "bank", "river"]


@pytest.mark.parametrize("suffix", ["csv", "tsv"])
def test_a_table_keeps_the_users_columns_and_holds_no_formula(tag, tmp_path, suffix):
    tag("--input", DATA / "labelled.csv", "--output", tmp_path / f"out.{suffix}")
    with (tmp_path / f"out.{suffix}").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file, delimiter="," if suffix == "csv" else "\t"))
    kept = [(row["id"], row["note"], row["wsd_word"]) for row in rows]
    assert kept == [("007", "NA", "bank"), ("008", "null", "fire engines"), ("009", "'=1+1", "Banks")]
    assert rows[2]["sense"] == "depository_financial_institution.n.01"
    assert "Rename it" in tag("--input", tmp_path / f"out.{suffix}", "--format", "csv", fails=True)


def test_every_row_of_a_table_of_texts_comes_out_in_each_format(tag, tmp_path):
    (tmp_path / "in.csv").write_text("Ref;Text\n001;Buy Florbnax for two pods.\n002;\n003;Hello.\n")
    source = ("--input", tmp_path / "in.csv", "--inventory", DATA / "terms.csv")
    rows = lines(tag(*source, "--format", "jsonl"))
    senses = {row["Ref"]: [target["sense"] for target in row["targets"]] for row in rows}
    assert senses == {"001": ["007", "k8s.pod"], "002": [], "003": []}
    assert all(ref in tag(*source, "--format", name) for name in ("table", "csv", "html") for ref in senses)
    assert "buy%2" in tag(*source, "--with-wordnet")


def test_tag_then_score_equals_evaluate(cli, tag, saved_model, tmp_path):
    tag("--input", DATA / "sample.data.xml", "--format", "key", "--output", tmp_path / "keys.txt")
    scored = json.loads(cli("score", DATA / "sample.gold.key.txt", tmp_path / "keys.txt", "--json"))
    evaluation = ("evaluate", "--model", saved_model, "--data", DATA / "sample.data.xml")
    evaluated = json.loads(cli(*evaluation, "--json"))
    assert list(evaluated["sets"]) == ["sample"]
    assert evaluated | {"sets": {}} == scored | {"calibration": evaluated["calibration"]}
    rows = [line.split()[:5] for line in cli(*evaluation).splitlines()]
    assert ["ALL", "4", *[f"{100 * scored['f1']:.1f}"] * 3] in rows


def test_files_that_share_ids_are_scored_apart(cli, saved_model, tmp_path):
    shutil.copy(DATA / "sample.data.xml", tmp_path / "other.data.xml")
    data = ("--data", DATA / "sample.data.xml", tmp_path / "other.data.xml")
    assert "other.gold.key.txt: No such file" in cli("evaluate", "--model", saved_model, *data, fails=True)
    (tmp_path / "other.gold.key.txt").write_text("d000.s000.t000 fire_engine%1:06:00::")
    report = json.loads(cli("evaluate", "--model", saved_model, *data, "--json"))
    assert {name: scores["targets"] for name, scores in report["sets"].items()} == {"sample": 4, "other": 1}


def test_no_failure_harms_the_input_or_an_old_output(tag, tmp_path, monkeypatch):
    source, output = tmp_path / "in.txt", tmp_path / "out.txt"
    source.write_text(TEXT)
    output.write_text("old")
    assert "is the input file" in tag("--input", source, "--output", source, fails=True)
    assert "is the inventory file" in tag(TEXT, "--inventory", source, "--output", source, fails=True)
    assert "needs targets with ids" in tag("--input", source, "--output", output, "--format", "key", fails=True)

    def full_disk(stream, *_):
        stream.write("half")
        raise OSError("No space left on device")

    monkeypatch.setitem(writers.WRITERS, "table", full_disk)
    assert "No space left" in tag("--input", source, "--output", output, fails=True)
    assert (source.read_text(), output.read_text()) == (TEXT, "old")
    assert {file.name for file in tmp_path.iterdir()} == {"in.txt", "out.txt", "out.txt.parts"}


def test_bad_models_and_devices_are_named(cli, tag, backbone, tmp_path):
    assert "Cannot load the model" in cli("tag", TEXT, "--model", tmp_path / "no" / "such", fails=True)
    assert "not a WSD model" in cli("tag", TEXT, "--model", backbone, fails=True)
    assert "'cuda:99' is not available" in tag(TEXT, "--device", "cuda:99", fails=True)


def test_the_real_process_exits_with_one_message_and_no_traceback(tmp_path):
    path = tmp_path / "in.jsonl"
    path.write_text('{"text": "a"}\n{"text": "a", "targets": [{"start": 0, "end": 5}]}\n')
    done = subprocess.run([sys.executable, "-m", "hf_wsd", "tag", "--input", path], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert (
        done.stderr
        == f"hf-wsd: error: {path}, line 2, target 0: offsets 0..5 are outside the text, which has 1 characters.\n"
    )


def test_output_is_utf_8_whatever_the_locale(saved_model, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding="ascii"))
    assert main(["tag", "a café", "--model", saved_model]) == 0
    assert sys.stdout.buffer.getvalue().startswith("a café".encode())


def test_a_targets_own_fields_are_kept_in_every_file_format(tag, tmp_path):
    candidates = [{"sense": name, "definition": f"a {name}", "examples": ["x"]} for name in ("slope", "firm", "row")]
    fields = {"sense": "mine", "score": 5, "definition": "my note", "candidates": candidates}
    write_jsonl(tmp_path / "in.jsonl", [record("the bank", "bank", **fields)])
    for suffix in ("jsonl", "csv", "parquet"):
        tag("--input", tmp_path / "in.jsonl", "--top-k", 2, "--output", tmp_path / f"out.{suffix}")
    (target,) = lines((tmp_path / "out.jsonl").read_text())[0]["targets"]
    assert (target["given"], len(target["candidates"])) == (fields, 2)
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    (column,) = pq.read_table(tmp_path / "out.parquet")["targets"].to_pylist()
    assert json.loads(row["wsd_given"]) == json.loads(column[0]["given"]) == fields


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,text,targets\n1,A mouse.,Q3 sales", "written as `targets`, and so is one of its columns"),
        ("start,end,text\n0,4,Fish swim.\n5,8,Dogs run.", "`start` and `end` give a target's character offsets"),
        ("start,end,text\n0,3,The fish swim.", "look like times"),
        ("start,end,text\n00:01.5,00:04,Fish swim.", "look like times"),
        ("start,end,text\n1,3,Fish swim.", "such as times, rename them"),
    ],
)
def test_columns_that_would_be_lost_or_misread_are_named(tag, tmp_path, content, message):
    (tmp_path / "in.csv").write_text(content)
    assert message in tag("--input", tmp_path / "in.csv", fails=True)


def test_offsets_with_no_word_column_are_still_offsets(tag, tmp_path):
    (tmp_path / "in.csv").write_text("start,end,text\n0,4,Fish swim.\n10,13,We saw an owl.")
    rows = lines(tag("--input", tmp_path / "in.csv", "--format", "jsonl"))
    assert [target["word"] for row in rows for target in row["targets"]] == ["Fish", "owl"]


def test_a_table_grows_in_line_with_its_text(tag, tmp_path):
    sizes = []
    for repeats in (20, 200):
        write_jsonl(tmp_path / "in.jsonl", [{"ref": "r1", "text": f"{TEXT} " * repeats, "raw": TEXT * repeats}])
        sizes.append(len(table := tag("--input", tmp_path / "in.jsonl", "--format", "csv")))
    assert sizes[1] < 11 * sizes[0]
    first, *others = csv.DictReader(io.StringIO(table))
    assert first["text"] == f"{TEXT} " * 200
    assert {(row["ref"], row["text"], row["wsd_record"]) for row in others} == {("r1", "", first["wsd_record"])}
