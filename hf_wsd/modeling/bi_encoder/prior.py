"""Optional parts that adjust the scores by how common each sense is. The paper's model has neither."""

import torch
from torch import Tensor, nn
from transformers import initialization as init

from ..base import SelfInitialising
from .configuration import DisentangledBiEncoderConfig


class FrequencyPrior(SelfInitialising):
    """w × log(tag count + 0.5), with a learned w."""

    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(()))

    def reset_parameters(self) -> None:
        init.constant_(self.weight, 0.8)

    def forward(self, counts: Tensor) -> Tensor:
        return self.weight * torch.log(counts + 0.5)


def without_own_annotation(counts: Tensor, gold: Tensor, in_counts: Tensor) -> Tensor:
    """Take each target that the counts `[T, C]` were taken on out of them. Its own 1 would give its sense away."""
    return (counts - (gold & in_counts[:, None]).long()).clamp(min=0)


class Calibration(nn.Module):
    """Turns scores that fit the training corpus into ones that fit other text.

    The counts fit the training corpus best, so the prior is weakened. Training seldom rewards a sense with no count, so
    such a sense gets a bonus. The temperature then makes the probabilities match how often they are right.
    """

    def __init__(self, config: DisentangledBiEncoderConfig) -> None:
        super().__init__()
        self.config = config

    def forward(self, scores: Tensor, prior: Tensor | float, counts: Tensor) -> Tensor:
        config = self.config
        bonus = config.prediction_unseen_bonus * (counts == 0)
        return (scores + config.prediction_prior_factor * prior + bonus) / config.temperature
