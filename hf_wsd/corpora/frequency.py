"""How often senses occur, and the long-tail sets of Zhang et al. 2022, section 4.6."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from ..errors import WSDError
from .records import parse_records

if TYPE_CHECKING:
    from datasets import Dataset


def count_senses(corpus: Iterable[Any]) -> Counter[str]:
    """Return how often each sense is gold."""
    return Counter(key for record in parse_records(corpus) for target in record.targets or () for key in target.gold)


def long_tail(corpus: "Dataset", k: int, counted_in: Iterable[Any] | Mapping[str, int] | None = None) -> "Dataset":
    """Keep the targets whose gold senses each occur at most `k` times. Texts and candidates stay whole.

    Args:
        corpus: From `load_corpus`. Records that are left with no target are dropped.
        counted_in: The corpus to count in, or its counts. By default `corpus` itself; for a test set, name the
            training data, so that the senses which it lacks are kept too.
    """
    if k < 0:
        raise WSDError(f"k must be 0 or more, not {k}.")
    source = corpus if counted_in is None else counted_in
    counts = source if isinstance(source, Mapping) else count_senses(source)

    def is_rare(target: dict[str, Any]) -> bool:
        return bool(target["gold"]) and all(counts.get(key, 0) <= k for key in target["gold"])

    rows = [row | {"targets": targets} for row in corpus if (targets := list(filter(is_rare, row["targets"] or ())))]
    columns = {name: [row[name] for row in rows] for name in corpus.column_names}
    return type(corpus).from_dict(columns, corpus.features, corpus.info.copy())
