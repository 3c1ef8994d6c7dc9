"""A recipe's data: its corpora joined and corrected, its development data, and the tag counts that they give."""

import logging
from collections import Counter
from dataclasses import replace
from typing import Any

from datasets import Dataset

from ..corpora import count_senses, hold_out_documents, load_corpus, long_tail
from ..corpora.corrections import Corrections, read_corrections
from ..corpora.records import parse_records
from ..corpora.semcor import replaced_senses
from ..inventory import SenseInventory
from ..sharing.history import data_name
from ..targets import TargetResolver
from ..targets.gold import align_with_gold
from .recipe import RunArguments

logger = logging.getLogger(__name__)


def load_data(run: RunArguments) -> tuple[Dataset, Dataset | None]:
    """Return the training data and any development data."""
    dev = load_corpus(run.eval_data, max_words=run.passage_words) if run.eval_data else None
    train = load_training_corpus(run)
    counts = None if run.long_tail is None else count_senses(train)
    if run.held_out_documents:
        train, held_out = hold_out_documents(train, run.held_out_documents)
        dev = held_out if dev is None else dev
    return train if run.long_tail is None else long_tail(train, run.long_tail, counts), dev


def load_training_corpus(run: RunArguments) -> Dataset:
    """Return all the recipe's corpora as one, with its held-out documents still in it."""
    if run.corrections and not _has_semcor(run):
        logger.warning(f"{run.corrections} is not used: it corrects `semcor`, which `train_data` does not name.")
    options: dict[str, Any] = {"max_words": run.passage_words, "names": run.names}
    corpora = [
        load_corpus(source, **options, corrections=_corrections(run) if source.lower() == "semcor" else None)
        for source in run.corpora
    ]
    corpus = corpora[0] if len(corpora) == 1 else _joined(corpora)
    if prefixes := tuple(run.left_out_documents):
        corpus = corpus.select(
            [row for row, name in enumerate(corpus["document"]) if not (name or "").startswith(prefixes)]
        )
    return corpus


def _has_semcor(run: RunArguments) -> bool:
    return "semcor" in map(str.lower, run.corpora)


def _corrections(run: RunArguments) -> Corrections:
    """Held-out documents keep SemCor's own labels, so that they can show whether the corrections help."""
    corrections = read_corrections(run.corrections) if run.corrections and _has_semcor(run) else {}
    return {place: correction for place, correction in corrections.items() if place[0] not in run.held_out_documents}


def _joined(corpora: list[Dataset]) -> Dataset:
    """A text that several corpora label is read once. Where their targets overlap, the earlier corpus wins."""
    rows: list[dict[str, Any]] = []
    for corpus in corpora:
        earlier = {row["text"]: row for row in rows if row["targets"]}
        for row in corpus.to_list():
            if (first := earlier.get(row["text"])) is None:
                rows.append(row)
                continue
            taken = {place for target in first["targets"] for place in range(target["start"], target["end"])}
            first["targets"] += [
                new for new in row["targets"] or () if taken.isdisjoint(range(new["start"], new["end"]))
            ]
    joined = Dataset.from_list(rows, corpora[0].features)
    joined.info.dataset_name = ", ".join(map(data_name, corpora))
    return joined


def recounted(run: RunArguments, corpus: Dataset, resolver: TargetResolver) -> tuple[Dataset, SenseInventory]:
    """Bring an inventory's tag counts into line with the training data, and mark all its targets as counted."""
    inventory, records = resolver.inventory, align_with_gold(parse_records(corpus), resolver)
    targets = (target for record in records for target in record.targets or () if not target.in_counts)
    change = Counter(key for target in targets for key in target.gold)
    change.subtract(replaced_senses(corrections) if (corrections := _corrections(run)) else ())
    senses = (inventory[key] for key in change if key in inventory)
    inventory = inventory.with_senses(
        replace(sense, count=max(0, (sense.count or 0) + change[sense.key])) for sense in senses
    )
    rows = [
        row | {"targets": row["targets"] and [target | {"in_counts": True} for target in row["targets"]]}
        for row in corpus
    ]
    return Dataset.from_list(rows, corpus.features, corpus.info.copy()), inventory
