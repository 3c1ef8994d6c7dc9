"""Pconan: a cross-encoder with constrained attention and perturbation (Fukumoto and Asakawa, section 2)."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers import initialization as init
from transformers.utils import ModelOutput

from ...errors import WSDError
from ..backbones import build_backbone, showing_attention
from ..base import WSDModel
from ..losses import LossTerms, gold_cross_entropy
from ..stock_forward import stock_forward
from .configuration import PconanConfig
from .constrained_encoder import encode
from .perturbation import Perturbation, RandomState, loss_terms
from .roles import Role


@dataclasses.dataclass
class PconanOutput(ModelOutput):
    """For T targets with at most C candidates each, in B sequences.

    Attributes:
        loss: The cross-entropy, averaged over the targets that have a gold sense. Given with `labels`.
        logits: `[T, C]`. Places without a candidate hold the lowest float.
        last_hidden_state: `[B, L, n]`. Given with `output_hidden_states`.
        hidden_states, attentions: The encoder's, if they were asked for.
    """

    loss: Tensor | None = None
    logits: Tensor | None = None
    last_hidden_state: Tensor | None = None
    hidden_states: tuple[Tensor, ...] | None = None
    attentions: tuple[Tensor, ...] | None = None


class PconanForWSD(WSDModel):
    """Reads a target's context and all its candidate definitions in one sequence, and scores each `<def>`.

    ```python
    model = PconanForWSD.from_encoder_pretrained("google-bert/bert-base-uncased")
    processor = PconanProcessor.from_encoder_pretrained("google-bert/bert-base-uncased")
    record = {"text": "a river bank", "targets": [{"start": 8, "end": 12, "pos": "NOUN"}]}
    model(**processor([record])).logits.shape  # torch.Size([1, 10])
    ```
    """

    config: PconanConfig
    config_class = PconanConfig
    base_model_prefix = "pconan"
    adjustable_settings = ("freeze_embeddings",)

    def __init__(self, config: PconanConfig, backbone: PreTrainedModel | None = None) -> None:
        """Build a model at random, or around `backbone`."""
        super().__init__(config)
        self.encoder = build_backbone(config.encoder_config) if backbone is None else backbone
        config.encoder_config = self.encoder.config
        # These tell the markers from the tokens that stand in for them, so the vocabulary needs no new entry.
        self.role_vectors = nn.Parameter(torch.zeros(len(Role), self.get_input_embeddings().embedding_dim))
        self.scorer = nn.Linear(config.hidden_size, 1, bias=False)
        self.post_init()
        self._freeze()
        self.train()

    def get_input_embeddings(self) -> Any:
        return self.encoder.get_input_embeddings()

    @stock_forward
    def forward(
        self,
        input_ids: Tensor,
        roles: Tensor,
        attention_mask: Tensor,
        token_type_ids: Tensor,
        position_ids: Tensor,
        candidate_places: Tensor,
        relative_positions: Tensor | None = None,
        labels: Tensor | None = None,
        perturbation: Tensor | None = None,
        output_hidden_states: bool | None = None,
        output_attentions: bool | None = None,
        return_dict: bool | None = None,
    ) -> PconanOutput:
        """Score T targets in B sequences. A target has one sequence, or more if its candidates need them.

        Args:
            input_ids, roles, token_type_ids, position_ids: `[B, L]`.
            attention_mask: `[B, L, L]`: true where the row may read the column.
            candidate_places: `[T, C]`: where each candidate's `<def>` is, as sequence × L + index, or -1.
            relative_positions: `[B, L, L]`: the row's position minus the column's. For DeBERTa.
            labels: `[T, C]`: 1 for gold candidates.
            perturbation: `[B, L, e]`: r of Eq. 1, in units of each token embedding's root mean square.
        """
        if self.training and perturbation is None:
            self._before_clean_pass = RandomState(input_ids.device)
        embeddings = self.get_input_embeddings()(input_ids) + nn.functional.embedding(roles, self.role_vectors)
        if perturbation is not None:
            scale = embeddings.detach().float().square().mean(2, keepdim=True).sqrt()
            embeddings = (embeddings + scale * perturbation).to(embeddings.dtype)
        inputs: Any = embeddings, attention_mask.bool(), token_type_ids, position_ids, relative_positions
        outputs: Any = {
            "output_hidden_states": bool(output_hidden_states),
            "output_attentions": bool(output_attentions),
        }
        with showing_attention(self.encoder, outputs["output_attentions"]):
            encoded = encode(self.encoder, *inputs, **outputs)
        states = encoded.last_hidden_state
        markers = states.flatten(0, 1)[candidate_places.clamp(min=0)]
        with torch.autocast(states.device.type, enabled=False):  # Half precision would make close scores tie.
            logits = self.scorer(markers.to(self.scorer.weight.dtype)).squeeze(2).float()
        logits = logits.masked_fill(candidate_places < 0, torch.finfo(logits.dtype).min)
        return PconanOutput(
            loss=None if labels is None else gold_cross_entropy(logits, labels),  # Eq. 2
            logits=logits,
            last_hidden_state=states if output_hidden_states else None,
            hidden_states=encoded.hidden_states,
            attentions=encoded.attentions,
        )

    def loss_terms(self, inputs: Mapping[str, Tensor], output: Any, args: Any, step: int = 0) -> LossTerms:
        is_due = step % args.perturbation_interval == 0 and self.training and torch.is_grad_enabled()
        is_reentrant = self.is_activation_checkpointing and (args.activation_checkpointing_kwargs or {}).get(
            "use_reentrant"
        )
        if args.perturbation_weight and is_reentrant:
            raise WSDError("The perturbation needs a gradient that reentrant checkpointing lacks. Unset use_reentrant.")

        def logits_with(perturbation: Tensor) -> Tensor:
            with self._before_clean_pass.replayed():  # With other dropout masks, the term would mostly measure them.
                return self(**inputs, perturbation=perturbation, return_dict=True).logits

        shape = (*inputs["input_ids"].shape, self.role_vectors.shape[1])
        settings = Perturbation(
            args.perturbation_weight * is_due,
            args.perturbation_epsilon,
            args.perturbation_noise,
            args.perturbation_symmetric,
        )
        return loss_terms(output.logits, inputs["labels"], logits_with, shape, settings)

    def _freeze(self) -> None:
        self.get_input_embeddings().requires_grad_(not self.config.freeze_embeddings)

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if module is self:
            init.zeros_(self.role_vectors)
        else:
            super()._init_weights(module)
