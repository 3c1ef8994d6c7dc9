"""The disentangled bi-encoder (Zhang et al. 2022, section 3.2)."""

import copy
import dataclasses
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from ...errors import WSDError
from ..adapters import add_adapters
from ..backbones import build_backbone
from ..base import WSDModel
from ..losses import LossTerms, gold_cross_entropy
from ..stock_forward import stock_forward
from .configuration import ADJUSTABLE_SETTINGS, FORMAT_1_NAMES, DisentangledBiEncoderConfig
from .layers import full_precision
from .output import DisentangledBiEncoderOutput
from .pooling import pool
from .prior import Calibration, FrequencyPrior, without_own_annotation
from .projection import OutputLayers
from .score import Similarity, loss_terms, negatives_loss
from .senses import Centre, LinkedSenses, SemanticFields
from .tower import Tower


class DisentangledBiEncoderForWSD(WSDModel):
    """Scores each candidate sense by comparing a target's vector with its gloss's, as x and as z.

    ```python
    model = DisentangledBiEncoderForWSD.from_encoder_pretrained("google-bert/bert-base-uncased")
    processor = DisentangledBiEncoderProcessor.from_encoder_pretrained("google-bert/bert-base-uncased")
    record = {"text": "a river bank", "targets": [{"start": 8, "end": 12, "pos": "NOUN"}]}
    model(**processor([record])).logits.shape  # torch.Size([1, 10])
    ```
    """

    config: DisentangledBiEncoderConfig
    config_class = DisentangledBiEncoderConfig
    base_model_prefix = "bi_encoder"
    main_input_name = "context_input_ids"
    accepts_loss_kwargs = False  # Or the stock Trainer would take `sense_inputs` for them.
    adjustable_settings = ADJUSTABLE_SETTINGS
    renamed_weights = FORMAT_1_NAMES

    def __init__(self, config: DisentangledBiEncoderConfig, backbone: PreTrainedModel | None = None) -> None:
        """Build a model at random, or around `backbone`, which both encoders then start from."""
        super().__init__(config)
        self.context_encoder = build_backbone(config.context_config) if backbone is None else backbone
        config.context_config = self.context_encoder.config
        self.gloss_encoder = None
        if not config.share_encoder:
            self.gloss_encoder = build_backbone(config.gloss_config) if backbone is None else copy.deepcopy(backbone)
            config.gloss_config = self.gloss_encoder.config
        self.context_tower, self.gloss_tower = (
            Tower(tuning, None if tuning == "frozen" else config.frozen_layers, pooling, config.frozen_dropout)
            for tuning, pooling in (
                (config.context_tuning, config.target_pooling),
                (config.gloss_tuning, config.gloss_pooling),
            )
        )
        self.target_side, self.gloss_side = OutputLayers(config), OutputLayers(config)
        self.similarity = Similarity(config)

        # With none of these parts, and the default calibration, this is the paper's model.
        self.gloss_centre = Centre(config.hidden_size) if config.center_glosses else None
        self.fields = (
            SemanticFields(config.lexicographer_files, config.hidden_size) if config.lexicographer_files else None
        )
        self.links = LinkedSenses(config) if config.link_rank else None
        self.prior = FrequencyPrior() if config.frequency_prior else None
        self.calibration = Calibration(config)

        self.post_init()  # Before the adapters, since it would overwrite the zeros that they start from.
        for encoder in dict.fromkeys(encoder for tower, encoder in self._towers() if tower.tuning == "adapters"):
            add_adapters(encoder, config.frozen_layers, config.adapter_rank, config.adapter_alpha)
        self._freeze()
        self.train()

    @stock_forward
    def forward(
        self,
        context_input_ids: Tensor,
        context_attention_mask: Tensor,
        target_spans: Tensor,
        candidate_glosses: Tensor,
        candidate_counts: Tensor,
        labels: Tensor | None = None,
        in_counts: Tensor | None = None,
        output_hidden_states: bool | None = None,
        output_attentions: bool | None = None,
        return_dict: bool | None = None,
        **sense_inputs: Tensor,
    ) -> DisentangledBiEncoderOutput:
        """Take the arguments of `encode_targets`, `encode_senses` and `score`. Only training leaves out calibration."""
        encoded: Mapping[str, Any] = {}
        if output_hidden_states or output_attentions:
            wanted = {"output_hidden_states": bool(output_hidden_states), "output_attentions": bool(output_attentions)}
            encoded = self.context_tower.stock_output(
                self.context_encoder, context_input_ids, context_attention_mask, **wanted
            )
            targets = self._project_targets(
                pool(encoded["last_hidden_state"], target_spans, self.config.target_pooling)
            )
        else:
            targets = self.encode_targets(context_input_ids, context_attention_mask, target_spans)
        senses = self.encode_senses(**sense_inputs)
        if self.training and labels is not None and in_counts is not None:
            candidate_counts = without_own_annotation(candidate_counts, labels.bool(), in_counts)
        output = self.score(targets, senses, candidate_glosses, candidate_counts, labels, calibrated=not self.training)
        return dataclasses.replace(output, **{name: encoded.get(name) for name in ("hidden_states", "attentions")})

    def encode_targets(self, input_ids: Tensor, attention_mask: Tensor, target_spans: Tensor) -> Tensor:
        """Map windows `[W, L]` to the targets' x, `[T, n]`. Each of `target_spans` `[T, 3]` is window, start, end."""
        return self._project_targets(self.context_tower(self.context_encoder, input_ids, attention_mask, target_spans))

    def encode_senses(
        self, gloss_input_ids: Tensor, gloss_attention_mask: Tensor, gloss_files: Tensor, **links: Tensor
    ) -> Tensor:
        """Return the x of S senses, `[S, n]`.

        Args:
            gloss_input_ids, gloss_attention_mask: `[G, L]`: the senses' glosses, and then those of related senses.
            gloss_files: `[S]`: each sense's lexicographer file, or -1.
            links: The arguments of `LinkedSenses`.
        """
        if (self.links is None) == ("related_links" in links):
            raise WSDError("A model with link_rank needs a processor with sense_links, and the other way round.")
        glosses = self.gloss_tower(self.encoder_of_glosses, gloss_input_ids, gloss_attention_mask).to(self.dtype)
        glosses = self.gloss_side.scale(glosses if self.gloss_centre is None else self.gloss_centre(glosses))
        senses = glosses[: len(gloss_files)]
        if self.fields is not None:
            senses = senses + self.fields(gloss_files)
        if self.links is not None:
            senses = senses + self.links(self.context_encoder, len(senses), glosses, **links)
        with full_precision(senses):
            return self.gloss_side(senses)

    def score(
        self,
        targets: Tensor,
        senses: Tensor,
        candidate_glosses: Tensor,
        candidate_counts: Tensor,
        labels: Tensor | None = None,
        calibrated: bool = True,
    ) -> DisentangledBiEncoderOutput:
        """Score each target's candidates, from the results of `encode_targets` and `encode_senses`.

        Args:
            candidate_glosses: `[T, C]`: which of the senses each candidate is, or -1 past the last.
            candidate_counts, labels: `[T, C]`: each candidate's tag count, and 1 for gold ones.
        """
        with full_precision(targets):
            z_target, kl_target = self.target_side.disentangle(targets, with_kl=labels is not None)
            z_gloss, kl_gloss = self.gloss_side.disentangle(senses, with_kl=labels is not None)
            all_scores = self.similarity(targets, senses, z_target, z_gloss)
        scores = all_scores.gather(1, candidate_glosses.clamp(min=0))
        prior = 0.0 if self.prior is None else self.prior(candidate_counts)
        logits = self.calibration(scores, prior, candidate_counts) if calibrated else scores + prior
        logits = logits.masked_fill(candidate_glosses < 0, torch.finfo(logits.dtype).min)
        if labels is None:
            return DisentangledBiEncoderOutput(logits=logits)
        negatives = negatives_loss(all_scores, candidate_glosses, labels.bool()) if self.training else None
        return DisentangledBiEncoderOutput(gold_cross_entropy(logits, labels), logits, kl_target, kl_gloss, negatives)

    def loss_terms(self, inputs: Mapping[str, Tensor], output: Any, args: Any, step: int = 0) -> LossTerms:
        return loss_terms(output, args.kl_weight, args.negatives_weight)

    @property
    def encoder_of_glosses(self) -> PreTrainedModel:
        return self.context_encoder if self.gloss_encoder is None else self.gloss_encoder

    def get_input_embeddings(self) -> nn.Module:
        return self.context_encoder.get_input_embeddings()

    def _project_targets(self, pooled: Tensor) -> Tensor:
        pooled, config = pooled.to(self.dtype), self.config
        if self.training and (config.context_tuning == "frozen" or not _is_trained(self.context_encoder)):
            pooled = nn.functional.dropout(pooled, config.frozen_dropout)  # All the layers so far were frozen.
        with full_precision(pooled):
            return self.target_side(self.target_side.scale(pooled))

    def _towers(self) -> list[tuple[Tower, PreTrainedModel]]:
        return [(self.context_tower, self.context_encoder), (self.gloss_tower, self.encoder_of_glosses)]

    def _freeze(self) -> None:
        tuned = {weight for tower, encoder in self._towers() for weight in tower.tuned_parameters(encoder)}
        for weight in (weight for encoder in self.encoders() for weight in encoder.parameters()):
            weight.requires_grad_(weight in tuned)


def _is_trained(encoder: nn.Module) -> bool:
    return any(weight.requires_grad for weight in encoder.parameters())
