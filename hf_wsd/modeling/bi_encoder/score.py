"""The bi-encoder's score and loss (Zhang et al. 2022, Eq. 26 and 33 to 35).

    general      = ⟨x_target, x_gloss⟩                        Eq. 26
    disentangled = ⟨z_target, z_gloss⟩                        Eq. 33
    score        = α general + β disentangled                 Eq. 34
    loss         = cross-entropy + KL_target + KL_gloss       Eq. 35, with both KL terms of Eq. 17

`head.py` has z and the KL terms.
"""

import math
from collections.abc import Mapping

import torch
from torch import Tensor, nn
from transformers import initialization as init

from ..base import SelfInitialising
from ..losses import LossTerms, gold_cross_entropy
from .configuration import DisentangledBiEncoderConfig
from .layers import inverse_norm


class Similarity(SelfInitialising):
    """Scores T targets against S senses. The paper takes inner products. Cosines get a learned scale."""

    def __init__(self, config: DisentangledBiEncoderConfig) -> None:
        super().__init__()
        self.config = config
        self.log_scale = nn.Parameter(torch.zeros(())) if config.similarity == "cosine" else None

    def reset_parameters(self) -> None:
        if self.log_scale is not None:
            init.constant_(self.log_scale, math.log(self.config.initial_scale))

    def forward(self, x_target: Tensor, x_gloss: Tensor, z_target: Tensor | None, z_gloss: Tensor | None) -> Tensor:
        """Map the targets' `[T, n]` and the senses' `[S, n]` to `[T, S]`. A model without heads has no z."""
        general = self._product(x_target, x_gloss)  # Eq. 26
        if z_target is None or z_gloss is None:
            return general
        disentangled = self._product(z_target, z_gloss)  # Eq. 33
        return self.config.alpha * general + self.config.beta * disentangled  # Eq. 34

    def _product(self, targets: Tensor, senses: Tensor) -> Tensor:
        targets, senses = targets.float(), senses.float()
        if self.log_scale is None:
            return targets @ senses.T
        return (targets @ senses.T) * (inverse_norm(targets) * self.log_scale.exp()) * inverse_norm(senses).T


def loss_terms(output: Mapping[str, Tensor], kl_weight: float, negatives_weight: float) -> LossTerms:
    """Return the terms of the whole loss with their weights. The paper's has no `negatives`."""
    terms = {"cross_entropy": (output["loss"], 1.0)}  # Eq. 35
    terms |= {name: (output[name], kl_weight) for name in ("kl_target", "kl_gloss") if name in output}
    if negatives_weight and "negatives" in output:
        terms["negatives"] = (output["negatives"], negatives_weight)
    return terms


def negatives_loss(scores: Tensor, candidates: Tensor, gold: Tensor) -> Tensor:
    """Return the cross-entropy of each target's gold senses against the batch's senses that are not its candidates.

    It makes scores comparable between words, which choosing a word's lemma and part of speech needs.

    Args:
        scores: `[T, S]`.
        candidates, gold: `[T, C]`: which of the S senses each candidate is, or -1, and whether it is gold.
    """

    def by_sense(flags: Tensor) -> Tensor:
        return torch.zeros_like(scores).scatter_add(1, candidates.clamp(min=0), flags.to(scores.dtype)) > 0

    is_gold = by_sense(gold)
    is_rival = by_sense(candidates >= 0) & ~is_gold
    return gold_cross_entropy(scores.masked_fill(is_rival, torch.finfo(scores.dtype).min), is_gold)
