"""Labelling sheets: a table with a target and its numbered candidates on each row, for someone to choose from."""

import hashlib
import re
from collections.abc import Sequence
from typing import Any

from ..errors import WSDError
from ..inventory import Sense, SenseInventory
from ..inventory.pos import split_sense_key

COLUMNS = ("id", "context", "sense", "candidates", "word", "lemma", "pos", "start", "end", "text", "sheet_check")
#: What a table's `sense` says where no sense fits.
NO_SENSE = "no sense"
#: A row keeps this many characters on each side of its target, which is more than a model's window reads.
_TEXT_EACH_SIDE = 800
_WORDS_BEFORE, _WORDS_AFTER = 20, 13
_CANDIDATE = re.compile(r"^\d+\. \[(.+?)\] ", re.MULTILINE)


def sheet_row(
    row_id: str, text: str, start: int, end: int, lemma: str, pos: str, senses: Sequence[Sense]
) -> dict[str, Any]:
    """Return a row with an empty `sense`. It shows no model's answer, which would sway whoever labels it."""
    before, word, after = (
        re.sub(r"[\s\x00-\x1f]+", " ", piece).encode(errors="replace").decode()
        for piece in (text[max(0, start - _TEXT_EACH_SIDE) : start], text[start:end], text[end : end + _TEXT_EACH_SIDE])
    )
    before = before.partition(" ")[2] if start > _TEXT_EACH_SIDE and " " in before else before.lstrip()
    after = after.rpartition(" ")[0] if end + _TEXT_EACH_SIDE < len(text) and " " in after else after.rstrip()
    near = " ".join(before.split(" ")[-_WORDS_BEFORE - 1 :]), " ".join(after.split(" ")[: _WORDS_AFTER + 1])
    row = {
        "id": row_id,
        "context": f"{near[0]}[[{word}]]{near[1]}",
        "sense": "",
        "word": word,
        "lemma": lemma,
        "pos": pos,
    }
    row |= {"start": str(len(before)), "end": str(len(before + word)), "text": before + word + after}
    row["candidates"] = "\n".join(
        f"{number}. [{sense.key}] {_described(sense)}" for number, sense in enumerate(senses, 1)
    )
    return row | {"sheet_check": _check(row["text"], [sense.key for sense in senses])}


def _described(sense: Sense) -> str:
    others = [name for name in sense.synonyms if name.replace(" ", "_") != sense.lemma][:4]
    pieces = [
        f"({', '.join(others)})" if others else "",
        sense.definition,
        *(f'"{text}"' for text in sense.examples[:1]),
    ]
    return " ".join(" ".join(pieces).split())


def _check(text: str, keys: Sequence[str]) -> str:
    """It starts with a letter, or a spreadsheet could take it for a number."""
    return "h" + hashlib.sha256("\n".join([text, *keys]).encode()).hexdigest()[:8]


def is_sheet(row: dict[str, str]) -> bool:
    return "sheet_check" in row or ("context" in row and bool(_CANDIDATE.match(row.get("candidates", ""))))


def sheet_answer(row: dict[str, str]) -> tuple[str, list[str] | None]:
    """Return a filled row's text and its senses: none if no sense fits, and None if it is not answered."""
    keys, answer = _CANDIDATE.findall(row["candidates"].strip()), row["sense"].strip()
    written = (row["text"].strip(), row["text"].strip().removeprefix("'"))  # See `output.formats`.
    text = next((text for text in written if _check(text, keys) == row["sheet_check"].strip().lower()), None)
    if text is None:
        raise WSDError("its `text` or `candidates` has changed since the sheet was written. Fill in `sense` alone.")
    if not answer:
        return text, None
    answer = re.sub(r"^(\d+)[.,]00?$", r"\1", answer)  # A column of numbers with an empty cell is saved as 2.0.
    if answer.lower() in ("0", NO_SENSE):
        return text, []
    numbered = {str(number): key for number, key in enumerate(keys, 1)}
    chosen: list[Any] = []
    for name in [answer] if answer in keys else re.split(r"[\s,;]+|(?<=\d)/(?=\d)", answer):
        key = numbered.get(name, name)
        if key not in keys and (sense := SenseInventory.wordnet().find(name, [row["lemma"]])):
            key = sense.key
        if key not in keys:
            raise WSDError(
                f"{name[:80]!r} is not one of its candidates. Write 1 to {len(keys)}, or 0 alone if none fits."
            )
        chosen.append(key)
    return text, list(dict.fromkeys(chosen))


def corrected_reading(sense: object) -> dict[str, str]:
    """Return the lemma and part of speech that a corrected sense spells. They may differ from the tagger's."""
    name = sense.strip() if isinstance(sense, str) else ""
    if spelled := split_sense_key(name):
        return {"lemma": spelled[0], "pos": spelled[1]}
    synset = re.fullmatch(r".+\.([nvars])\.\d+", name)
    return {"pos": synset[1]} if synset else {}
