"""Whether the head disentangles anything: how far the features of z are correlated, beside those of x."""

import itertools
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from ..corpora.records import parse_records
from ..errors import WSDError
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
    senses = list(processor.collate_targets(items)[1].values())[:_TARGETS]

    def encode_targets(own: list[Any]) -> Tensor:
        batch = processor.collate_targets(own)[0]
        names = ("context_input_ids", "context_attention_mask", "target_spans")
        return model.encode_targets(*(batch[name].to(model.device) for name in names))

    def encode_senses(own: list[Any]) -> Tensor:
        batch = processor.collate_senses(own)
        return model.encode_senses(**{name: tensor.to(model.device) for name, tensor in batch.items()})

    figures: dict[str, float] = {}
    for name, side, encode, inputs in (
        ("target", model.target_side, encode_targets, items),
        ("gloss", model.gloss_side, encode_senses, senses),
    ):
        x = torch.cat([encode(inputs[start : start + _AT_ONCE]) for start in range(0, len(inputs), _AT_ONCE)])
        z, _ = side.disentangle(x, with_kl=False)
        figures |= {f"{name} {own}": mean_correlation(v.cpu()) for own, v in (("x", x), ("z", z)) if v is not None}
    return figures
