"""Development data that WordNet knows nothing of."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from hf_wsd.corpora import count_senses
from hf_wsd.inventory import SenseInventory
from hf_wsd.targets.sense_examples import is_held_out


def without_counts_of(inventory: SenseInventory, corpus: Iterable[Any]) -> SenseInventory:
    """Return an inventory whose tag counts leave out `corpus`. WordNet's were taken on all of SemCor."""
    counts = count_senses(corpus)
    senses = (inventory[key] for key in counts if key in inventory)
    return inventory.with_senses(
        replace(sense, count=max(0, (sense.count or 0) - counts[sense.key])) for sense in senses
    )


def without_held_out_examples(inventory: SenseInventory) -> SenseInventory:
    """Return the inventory to score `example_records(inventory, held_out=True)` with. No candidate has examples."""
    lemmas = filter(is_held_out, inventory.lemmas())
    return inventory.with_senses(replace(sense, examples=()) for lemma in lemmas for sense in inventory.senses(lemma))
