"""Giving senses example sentences from a training corpus."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ..corpora.records import parse_records
from ..inventory import SenseInventory

_WORDS_EACH_SIDE = 5
# Two, so that a sense still has one when the other is the text being scored.
_EXAMPLES_FOR_A_SENSE = 2


def with_corpus_examples(inventory: SenseInventory, corpus: Iterable[Any]) -> SenseInventory:
    """Return an inventory in which each gold sense of `corpus` has the words around it as further examples."""
    examples: dict[str, list[str]] = {}
    for record in parse_records(corpus):
        text, taken = record.text, set()
        for target in record.targets or ():
            for key in target.gold:
                of_sense = examples.setdefault(key, [])
                if len(of_sense) < _EXAMPLES_FOR_A_SENSE and key not in taken:
                    taken.add(key)
                    before = text[: target.start].split()[-_WORDS_EACH_SIDE:]
                    after = text[target.end :].split()[:_WORDS_EACH_SIDE]
                    of_sense.append(" ".join([*before, text[target.start : target.end], *after]))
    senses = (inventory[key] for key in examples if key in inventory)
    return inventory.with_senses(replace(sense, examples=(*sense.examples, *examples[sense.key])) for sense in senses)
