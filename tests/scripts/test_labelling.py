import gzip
import json
import sys

import labelling
from tiny import record, write_jsonl


def test_answers_on_pages_become_labels_on_the_original_passages(cli, saved_model, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    text = "So  it\nwas. " * 200 + "A bat hit the bank by a plant."
    write_jsonl(tmp_path / "in.jsonl", [record(text, word, pos="n") for word in ("bat", "bank", "plant")])
    cli("doubts", "--input", "in.jsonl", "--output", "sheet.csv", "--model", saved_model)

    def run(step, *words):
        monkeypatch.setattr(sys, "argv", ["labelling.py", step, "sheet.csv", "pages", *words])
        labelling.main()

    run("pages")
    page = (tmp_path / "pages" / "page000.txt").read_text()
    assert page.startswith("## bank NOUN\n1. sloping land")
    assert "A [[bat]] hit" in page.partition("\n#1 ")[2]
    (tmp_path / "pages" / "page000.answers").write_text("0:2/1 1:0 2:99 7:1")
    (tmp_path / "pages" / "again000.answers").write_text("0:1 1:0")
    run("collect", "--input", "in.jsonl", "--output", "labels.jsonl.gz")
    report = json.loads(capsys.readouterr().out)
    assert (report["labelled"], report["same_first_choice"], report["a_choice_in_common"]) == (2, 0.5, 1)
    rows = map(json.loads, gzip.decompress((tmp_path / "labels.jsonl.gz").read_bytes()).splitlines())
    assert [
        (row["text"][target["start"] : target["end"]], target.get("gold")) for row in rows for target in row["targets"]
    ] == [
        ("bat", None),
        ("bank", ["bank%1:14:00::", "bank%1:17:01::"]),
    ]
