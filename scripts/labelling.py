"""Have language models label a sheet from `hf-wsd doubts`. `labels/README.md` describes the method.

`pages` writes the sheet as short text pages, one for each request. `collect` reads the answer file beside each page,
fills the sheet, and writes the labels on the passages that they came from.
"""

import argparse
import csv
import gzip
import json
import random
import re
from pathlib import Path
from typing import Any

from hf_wsd import WSDError, load_corpus
from hf_wsd.corpora.sheets import COLUMNS
from hf_wsd.files import read_lines

_PAGE_CHARACTERS = 60_000


def read_sheet(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_pages(rows: list[dict[str, str]], folder: Path, prefix: str, numbers: list[int]) -> None:
    """Items keep their row's number. Those of one lemma stand together, so that its senses are read once."""
    pages, last = [""], None
    for number in numbers:
        row = rows[number]
        if len(pages[-1]) > _PAGE_CHARACTERS:
            pages, last = [*pages, ""], None
        if last != (last := (row["lemma"], row["pos"], row["candidates"])):
            pages[-1] += (
                f"## {row['lemma']} {row['pos']}\n" + re.sub(r"(?m)^(\d+\.) \[.+?\]", r"\1", row["candidates"]) + "\n"
            )
        pages[-1] += f"#{number} {row['context']}\n"
    for count, page in enumerate(pages):
        (folder / f"{prefix}{count:03}.txt").write_text(page, encoding="utf-8")


def read_answers(folder: Path, prefix: str) -> dict[int, str]:
    """Return the answers, such as `6:1 7:1/2 8:0`, to the items that are on each file's own page."""
    answers: dict[int, str] = {}
    for file in sorted(folder.glob(f"{prefix}*.answers")):
        asked = set(re.findall(r"(?m)^#(\d+) ", file.with_suffix(".txt").read_text(encoding="utf-8")))
        given = re.findall(r"(\d+):([\d/]+)", file.read_text(encoding="utf-8"))
        answers |= {int(number): answer for number, answer in given if number in asked}
    return answers


def collect(rows: list[dict[str, str]], folder: Path, passages: list[dict[str, Any]]) -> dict[str, float]:
    """Add the labels to `passages`, and return how many there are and how often two labellers agree."""
    answers, again = read_answers(folder, "page"), read_answers(folder, "again")
    for number, answer in list(answers.items()):
        choices = {str(choice) for choice in range(1, rows[number]["candidates"].count("\n") + 2)}
        if answer != "0" and not choices.issuperset(answer.split("/")):
            del answers[number]
    with (folder / "filled.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS)
        writer.writeheader()
        writer.writerows(rows[number] | {"sense": answer} for number, answer in answers.items())
    labels = [(row["text"], row["targets"][0]) for row in load_corpus(folder / "filled.csv")]
    for text, label in labels:
        record, start = map(int, label["id"][1:].split("c"))
        passage, word = passages[record - 1], text[label["start"] : label["end"]]
        found = re.compile(r"\s+".join(map(re.escape, word.split()))).match(passage["text"], start)
        if found is None:
            raise WSDError(f"The sheet's row {label['id']} does not come from this input.")
        target = {"start": start, "end": found.end(), "lemma": label["lemma"], "pos": label["pos"]}
        passage.setdefault("labels", []).append(
            target | ({"gold": label["gold"]} if label["gold"] else {"no_sense": True})
        )
    pairs = [(answers[number].split("/"), answer.split("/")) for number, answer in again.items() if number in answers]
    return {
        "asked": len(rows),
        "labelled": len(labels),
        "no_sense": sum(label["no_sense"] for _, label in labels),
        "labelled_twice": len(pairs),
        "same_first_choice": sum(first[0] == second[0] for first, second in pairs) / max(len(pairs), 1),
        "a_choice_in_common": sum(not set(first).isdisjoint(second) for first, second in pairs) / max(len(pairs), 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=("pages", "collect"))
    parser.add_argument("sheet", type=Path)
    parser.add_argument("folder", type=Path, help="for the pages and their answers")
    parser.add_argument("--twice", type=int, default=500, help="pages: items that a second labeller also answers")
    parser.add_argument("--input", help="collect: the JSON Lines that the sheet was made from")
    parser.add_argument("--output", type=Path, help="collect: NAME.jsonl.gz")
    args = parser.parse_args()

    rows = read_sheet(args.sheet)
    if args.step == "pages":
        args.folder.mkdir(parents=True)
        write_pages(rows, args.folder, "page", list(range(len(rows))))
        write_pages(
            rows, args.folder, "again", sorted(random.Random(0).sample(range(len(rows)), min(args.twice, len(rows))))
        )
        return
    if not (args.input and args.output):
        parser.error("collect needs --input and --output")
    passages = [json.loads(line) for line in read_lines(args.input) if line.strip()]
    print(json.dumps(collect(rows, args.folder, passages)))
    records = (
        {
            "document": passage.get("document"),
            "text": passage["text"],
            "targets": sorted(passage["labels"], key=lambda target: target["start"]),
        }
        for passage in passages
        if "labels" in passage
    )
    lines = (json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n" for record in records)
    args.output.write_bytes(gzip.compress("".join(lines).encode(), mtime=0))


if __name__ == "__main__":
    main()
