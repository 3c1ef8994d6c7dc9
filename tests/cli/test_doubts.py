"""The labelling loop: a sheet, or the tagger's own output, becomes training data."""

import csv
import json

import pytest
from tiny import record, write_jsonl

from hf_wsd import WSDError, load_corpus

TEXTS = [
    "- She sat on the bank\nof the river.",
    *(f"Item {number}: a bank." for number in range(20)),
    "A bat flew by. " + "So it was and " * 200 + "the plant grew.",
    "We met Smith and a dentist.",
]


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write(path, rows, **dialect):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0], **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def labels(path):
    return [
        (row["text"][target["start"] : target["end"]], target["gold"], target["no_sense"])
        for row in load_corpus(path)
        for target in row["targets"] or ()
    ]


@pytest.fixture
def sheet(cli, saved_model, tmp_path):
    def make(records, *options):
        write_jsonl(tmp_path / "in.jsonl", records)
        cli(
            "doubts",
            "--input",
            tmp_path / "in.jsonl",
            "--output",
            tmp_path / "sheet.csv",
            "--model",
            saved_model,
            *options,
        )
        return read(tmp_path / "sheet.csv")

    return make


@pytest.fixture
def rows(sheet):
    return sheet(
        [record(TEXTS[0], "bank", pos="n"), record(TEXTS[-2], "bat", pos="n"), record(TEXTS[-2], "plant", pos="n")]
    )


def test_a_sheet_is_spread_over_lemmas_and_leaves_out_what_is_labelled(sheet, cli, tmp_path):
    banks = [record(text, "bank", pos="n") for text in TEXTS[:21]]
    others = [record(TEXTS[-2], word, pos="n") for word in ("bat", "plant")]
    known = [record("we run", "run", gold="run%2:38:00::"), record("a dentist", "dentist")]
    rows = sheet(banks + others + known, "--count", 6, "--unfit", 5)
    assert [row["lemma"] for row in rows] == ["bank"] * 4 + ["bat", "dentist", "plant"]
    assert all(f"[[{row['word']}]]" in row["context"] and not row["sense"] and len(row["text"]) < 1700 for row in rows)
    assert "may hold someone's answers" in cli("doubts", "--input", "-", "--output", tmp_path / "sheet.csv", fails=True)


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_a_filled_sheet_is_training_data(rows, tmp_path, delimiter, caplog, wordnet):
    answers = ["2 bank.n.01", "0", ""]
    filled = write(
        tmp_path / "filled.csv",
        [row | {"sense": answer} for row, answer in zip(rows, answers, strict=True)],
        delimiter=delimiter,
    )
    banks = [sense.key for sense in wordnet.senses("bank", "NOUN")]
    assert labels(filled) == [("bank", [banks[1], banks[0]], False), ("bat", [], True), ("plant", [], False)]
    assert "1 rows have no sense" in caplog.text


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda row: row | {"sense": "11"}, "line 2: '11' is not one of its candidates. Write 1 to 10"),
        (lambda row: row | {"sense": "dog%1:05:00::"}, "line 2: 'dog%1:05:00::' is not one of its candidates"),
        (lambda row: row | {"sense": "1 0"}, "line 2: '0' is not one"),
        (
            lambda row: row | {"text": row["text"].replace("river", "money")},
            "line 2: its `text` or `candidates` has changed",
        ),
        (
            lambda row: {name: row[name] for name in row if name != "sheet_check"},
            "line 1: there is no column 'sheet_check'",
        ),
        (
            lambda row: {name: row[name] for name in row if name != "candidates"},
            "line 1: there is no column 'candidates'",
        ),
    ],
)
def test_a_bad_sheet_is_refused_with_its_line(rows, tmp_path, change, message):
    with pytest.raises(WSDError, match=message):
        load_corpus(write(tmp_path / "filled.csv", [change(rows[0] | {"sense": "1"})]))


def test_corrected_output_is_training_data_in_csv_and_json_lines(cli, saved_model, tmp_path):
    write_jsonl(tmp_path / "in.jsonl", [{"text": "- The bat hit the bank by the river." + " Oh." * 99}])
    for name in ("out.csv", "out.jsonl"):
        cli("tag", "--input", tmp_path / "in.jsonl", "--output", tmp_path / name, "--model", saved_model, "--top-k", 1)
    corrected = {"bat": "no sense", "hit": "hit%1:04:00::", "bank": "bank.n.02", "river": "river%1:17:00::"}
    expected = [(word, [] if word == "bat" else [sense], word == "bat") for word, sense in corrected.items()]

    table = [
        row | {"wsd_sense": corrected[row["wsd_word"]]}
        for row in read(tmp_path / "out.csv")
        if row["wsd_word"] in corrected
    ]
    line = json.loads((tmp_path / "out.jsonl").read_text())
    line["targets"] = [
        result | {"sense": corrected[result["word"]]} for result in line["targets"] if result["word"] in corrected
    ]
    for path in (write(tmp_path / "out.csv", table), write_jsonl(tmp_path / "out.jsonl", [line])):
        assert labels(path) == expected
        assert json.loads(cli("evaluate", "--data", path, "--model", saved_model, "--json"))["targets"] == 3
