"""Corrections to SemCor: a table of new senses for some of its words."""

from typing import NamedTuple

from ..errors import WSDError
from ..files import StrPath
from ..inventory import SenseInventory
from ..inventory.pos import split_sense_key
from ..inventory.sense import normalize_sense_key
from ..tables import read_table


class Correction(NamedTuple):
    """`text` is the word that is expected there. With no `senses`, none fits. `where` is for messages."""

    text: str
    senses: tuple[str, ...]
    where: str


#: By document, the sentence's `snum`, and the word's place among the sentence's elements, from 0.
Corrections = dict[tuple[str, int, int], Correction]


def read_corrections(path: StrPath) -> Corrections:
    corrections: Corrections = {}
    for line, row in read_table(path, ("document", "sentence", "word", "text", "senses")):
        where, numbers = f"{path}, line {line}", [row[name].strip() for name in ("sentence", "word")]
        if not all(map(str.isdecimal, numbers)):
            raise WSDError(f"{where}: `sentence` and `word` must be whole numbers, not {numbers}.")
        place = row["document"].strip(), int(numbers[0]), int(numbers[1])
        senses = tuple(map(normalize_sense_key, row["senses"].split()))
        if unknown := [key for key in senses if key not in SenseInventory.wordnet()]:
            raise WSDError(f"{where}: {unknown[0]!r} is not a sense key of WordNet 3.0.")
        if len(set(map(split_sense_key, senses))) > 1:
            raise WSDError(f"{where}: these senses are of different lemmas or parts of speech.")
        if place in corrections:
            raise WSDError(f"{where}: this word was corrected already, at {corrections[place].where}.")
        corrections[place] = Correction(row["text"].replace("_", " ").strip(), senses, where)
    return corrections
