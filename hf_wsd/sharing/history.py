"""What a model was made from and how it scored. It is kept in the config, so it travels with the weights."""

import hashlib
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

import torch
from transformers import AutoModel

from ..corpora.records import source_of
from ..errors import refuse_unknown
from ..modeling import WSDModel
from ..modeling.fingerprint import fingerprint
from ..processing import WSDProcessor

_METRICS = ("f1", "macro_f1", "lfs_f1", "first_sense_f1")
#: What a caller may put in the card's header: the fields that the Hub reads.
CARD_FIELDS = (
    *("license", "license_name", "license_link", "language", "tags", "datasets", "metrics", "library_name"),
    *("base_model", "base_model_relation", "new_version", "pipeline_tag", "inference", "widget", "thumbnail"),
    *("co2_eq_emissions", "extra_gated_prompt", "extra_gated_fields", "extra_gated_heading"),
)


def data_name(corpus: Any) -> str:
    """Name a corpus without the folders that it was in, which are nobody else's business."""
    name = PurePath(corpus if isinstance(corpus, str) else source_of(corpus) or "unnamed data").name
    return "SemCor" if name.lower() == "semcor" else name


def record_training(model: WSDModel, corpus: Any) -> None:
    history = model.config.history or {}
    model.config.history = history | {"data": list(dict.fromkeys([*history.get("data", ()), data_name(corpus)]))}


def record_card_fields(model: WSDModel, fields: Mapping[str, Any]) -> None:
    """Add to the card's header, as `license="mit"` does."""
    refuse_unknown(fields, CARD_FIELDS, "A model card", "field")
    history = model.config.history or {}
    given = {name: value for name, value in fields.items() if value is not None}
    model.config.history = history | {"card": history.get("card", {}) | given}


def record_scores(model: WSDModel, processor: WSDProcessor, name: str, metrics: Mapping[str, float]) -> None:
    scores = current_scores(model, processor) | {name: {key: metrics[key] for key in _METRICS if key in metrics}}
    model.config.history = (model.config.history or {}) | {"scores": scores, "scored": _state(model, processor)}


def current_scores(model: WSDModel, processor: WSDProcessor) -> dict[str, dict[str, float]]:
    """Return the scores by data set. They are dropped once the weights, a setting or the inventory changes."""
    refresh_history(model, processor)
    history = model.config.history or {}
    return history["scores"] if "scored" in history and history["scored"] == _state(model, processor) else {}


def refresh_history(model: WSDModel, processor: WSDProcessor) -> None:
    """Give the scores of a model that 0.1 saved today's stamp. 0.1's was a weaker one, with spaces in it."""
    history = model.config.history or {}
    if " " in history.get("scored", ""):
        model.config.history = history | {"scored": _state_as_saved(model, processor, history["scored"])}


def _state(model: WSDModel, processor: WSDProcessor) -> str:
    return f"{fingerprint(model)}-{model.config.digest()}-{processor.digest()}"


def _state_as_saved(model: Any, processor: Any, stamp: str) -> str:
    """Return the state of the folder that the model came from, if 0.1's stamp, a sum of the weights, fits it."""
    try:
        model, processor = (
            kind.from_pretrained(model.name_or_path, local_files_only=True) for kind in (AutoModel, type(processor))
        )
    except (OSError, ValueError):
        return ""
    integers = {2: torch.int16, 4: torch.int32, 8: torch.int64}
    # The renamed weights that had no module of their own came first.
    first = {new: place for place, new in enumerate(model.renamed_weights.values())}
    weights = sorted(model.named_parameters(), key=lambda named: first.get(named[0], len(first)))
    bits = (weight.detach().view(integers[weight.element_size()]) for _, weight in weights)
    sums = hashlib.sha256(str([int(tensor.sum(dtype=tensor.dtype)) for tensor in bits]).encode()).hexdigest()[:24]
    fits = stamp == f"{sums} {processor.inventory.name} {len(processor.inventory)}"
    return _state(model, processor) if fits else ""
