"""What the models' losses share."""

from torch import Tensor, finfo

#: The terms of a loss by their names in the log, each with its weight. The first is `cross_entropy`.
LossTerms = dict[str, tuple[Tensor, float]]


def gold_cross_entropy(logits: Tensor, labels: Tensor, smoothing: float = 0.0) -> Tensor:
    """Average minus the log of the gold senses' summed probability, over the targets that have one. Both `[T, C]`.

    With `smoothing`, that share of each label is spread evenly over the target's own candidates.
    """
    labels = labels.bool()
    labelled, lowest = labels.any(1), finfo(logits.dtype).min
    gold = logits.masked_fill(~labels, lowest).logsumexp(1)
    if smoothing:
        real = logits > lowest
        gold = gold.masked_fill(~labelled, 0).lerp((logits * real).sum(1) / real.sum(1).clamp(min=1), smoothing)
    losses = logits.logsumexp(1) - gold
    return losses[labelled].sum() / labelled.sum().clamp(min=1)
