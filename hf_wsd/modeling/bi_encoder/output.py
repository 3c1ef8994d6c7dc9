"""What the bi-encoder returns."""

import dataclasses

from torch import Tensor
from transformers.utils import ModelOutput


@dataclasses.dataclass
class DisentangledBiEncoderOutput(ModelOutput):
    """For T targets with at most C candidates each.

    Attributes:
        loss: The cross-entropy, averaged over the targets that have a gold sense. Given with `labels`.
        logits: `[T, C]`. Places past a target's last candidate hold the lowest float.
        kl_target, kl_gloss: The KL terms per dimension, averaged over vectors. Given with `labels`.
        negatives: The cross-entropy of the gold senses against the batch's other senses. Given in training.
        hidden_states, attentions: The context encoder's, if they were asked for.
    """

    loss: Tensor | None = None
    logits: Tensor | None = None
    kl_target: Tensor | None = None
    kl_gloss: Tensor | None = None
    negatives: Tensor | None = None
    hidden_states: tuple[Tensor, ...] | None = None
    attentions: tuple[Tensor, ...] | None = None
