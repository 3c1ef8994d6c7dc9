"""Whether the head disentangles anything: how far the features of z are correlated, beside those of x."""

import itertools
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from ..corpora.records import parse_records
from ..errors import WSDError
from ..inference.precision import autocast, resolve_precision
from ..inference.rounding import rounded_view
from ..inference.sense_vectors import SenseVectors
from ..modeling import DisentangledBiEncoderForWSD

_TARGETS = 2000
_AT_ONCE = 100


def mean_correlation(vectors: Tensor) -> float:
    """Return the mean absolute correlation between two different features of vectors `[N, n]`."""
    correlations = torch.corrcoef(vectors.double().T).nan_to_num()
    return float(correlations[~torch.eye(len(correlations), dtype=torch.bool)].abs().mean())


@torch.no_grad()
def feature_correlations(model: Any, processor: Any, corpus: Iterable[Any]) -> dict[str, float]:
    """Measure it over the first 2,000 ambiguous targets, and over as many of their candidates. z has no noise."""
    if not isinstance(model, DisentangledBiEncoderForWSD):
        raise WSDError("feature_correlation is for the bi-encoder.")
    model.eval()
    every = (
        item
        for record in parse_records(corpus)
        for item in processor.items(record.text, [own for own in processor.resolver.resolve(record) if own.teaches])
    )
    items = list(itertools.islice(every, _TARGETS))
    senses = dict(itertools.islice(processor.collate_targets(items)[1].items(), _TARGETS))
    precision = resolve_precision("auto", model)
    rounded, vectors = rounded_view(model, precision), SenseVectors(processor)
    vectors.fill(rounded, senses.values(), precision, progress=False)  # Prediction has left their glosses on disk.

    def encode_targets(own: list[Any]) -> Tensor:
        batch = processor.collate_targets(own)[0]
        names = ("context_input_ids", "context_attention_mask", "target_spans")
        with autocast(precision, model.device):
            return rounded.encode_targets(*(batch[name].to(model.device) for name in names))

    targets = torch.cat([encode_targets(items[start : start + _AT_ONCE]) for start in range(0, len(items), _AT_ONCE)])
    glosses = torch.stack([vectors[identity] for identity in senses])
    figures: dict[str, float] = {}
    for name, side, x in (("target", model.target_side, targets), ("gloss", model.gloss_side, glosses)):
        z, _ = side.disentangle(x, with_kl=False)
        figures |= {f"{name} {own}": mean_correlation(v.cpu()) for own, v in (("x", x), ("z", z)) if v is not None}
    return figures
