"""What a model was made from and how it scored. It is kept in the config, so it travels with the weights."""

from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from ..corpora.records import source_of
from ..modeling.fingerprint import fingerprint

_METRICS = ("f1", "macro_f1", "lfs_f1", "first_sense_f1")


def data_name(corpus: Any) -> str:
    """Name a corpus without the folders that it was in, which are nobody else's business."""
    name = PurePath(corpus if isinstance(corpus, str) else source_of(corpus) or "unnamed data").name
    return "SemCor" if name.lower() == "semcor" else name


def record_training(model: Any, corpus: Any) -> None:
    history = model.config.history or {}
    model.config.history = history | {"data": list(dict.fromkeys([*history.get("data", ()), data_name(corpus)]))}


def record_card_fields(model: Any, fields: Mapping[str, Any]) -> None:
    """Add to the card's header, as `license="mit"` does."""
    history = model.config.history or {}
    given = {name: value for name, value in fields.items() if value is not None}
    model.config.history = history | {"card": history.get("card", {}) | given}


def record_scores(model: Any, processor: Any, name: str, metrics: Mapping[str, float]) -> None:
    history, state = model.config.history or {}, _state(model, processor)
    scores = _scores_in(history, state) | {name: {key: metrics[key] for key in _METRICS if key in metrics}}
    model.config.history = history | {"scores": scores, "scored": state}


def current_scores(model: Any, processor: Any) -> dict[str, dict[str, float]]:
    """Return the scores by data set. None holds once the weights or the inventory have changed."""
    return _scores_in(model.config.history or {}, _state(model, processor))


def _scores_in(history: Mapping[str, Any], state: str) -> dict[str, dict[str, float]]:
    return history["scores"] if history.get("scored") == state else {}


def _state(model: Any, processor: Any) -> str:
    return f"{fingerprint(model)} {processor.inventory.name} {len(processor.inventory)}"
