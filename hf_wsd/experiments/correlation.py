"""Whether the head disentangles anything: how far the features of z are correlated, beside those of x."""

import itertools
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from ..corpora.records import parse_records
from ..errors import WSDError
from ..inference import Predictor
from ..inference.bi_encoder import BiEncoderRanker
from ..runtime.precision import autocast

_TARGETS = 2000
_AT_ONCE = 100
_CONTEXT_INPUTS = ("context_input_ids", "context_attention_mask", "target_spans")


def mean_correlation(vectors: Tensor) -> float:
    """Return the mean absolute correlation between two different features of vectors `[N, n]`."""
    correlations = torch.corrcoef(vectors.double().T).nan_to_num()
    return float(correlations[~torch.eye(len(correlations), dtype=torch.bool)].abs().mean())


@torch.no_grad()
def feature_correlations(predictor: Predictor, corpus: Iterable[Any]) -> dict[str, float]:
    """Measure `mean_correlation` on the first 2,000 ambiguous targets and as many candidates. z has no noise."""
    if not isinstance(predictor.ranker, BiEncoderRanker):
        raise WSDError("feature_correlation is for the bi-encoder.")
    processor, vectors = predictor.ranker.processor, predictor.ranker.senses
    every = (
        item
        for record in parse_records(corpus)
        for item in processor.items(
            record.text, [target for target in processor.resolver.resolve(record) if target.is_trainable]
        )
    )
    items = list(itertools.islice(every, _TARGETS))
    senses = dict(itertools.islice(processor.collate_targets(items)[1].items(), _TARGETS))
    figures: dict[str, float] = {}
    with predictor.predicting() as (model, precision):
        vectors.fill(model, senses.values(), precision, progress=False)
        glosses, targets = torch.stack([vectors[identity] for identity in senses]), []
        for start in range(0, len(items), _AT_ONCE):
            batch = processor.collate_targets(items[start : start + _AT_ONCE])[0]
            with autocast(precision, model.device):
                targets.append(model.encode_targets(*(batch[name].to(model.device) for name in _CONTEXT_INPUTS)))
        for name, side, x in (("target", model.target_side, torch.cat(targets)), ("gloss", model.gloss_side, glosses)):
            z, _ = side.disentangle(x, with_kl=False)
            figures |= {f"{name} {key}": mean_correlation(v.cpu()) for key, v in (("x", x), ("z", z)) if v is not None}
    return figures
