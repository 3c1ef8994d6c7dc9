"""The disentangled bi-encoder (Zhang et al. 2022, section 3.2)."""

import copy
import dataclasses
import math
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers import initialization as init
from transformers.utils import ModelOutput

from .backbones import add_adapters, build_backbone
from .base import LossTerms, WSDModel, gold_cross_entropy
from .configuration_disentangled import DisentangledBiEncoderConfig
from .disentangling_head import DisentanglingHead, ZeroStartLinear
from .tower import FrozenPart, Tower


@dataclasses.dataclass
class DisentangledBiEncoderOutput(ModelOutput):
    """For T targets with at most C candidates each.

    Attributes:
        loss: The cross-entropy, averaged over the targets that have a gold sense. Given with `labels`.
        logits: `[T, C]`. Places past a target's last candidate hold the lowest float.
        kl_target, kl_gloss: The KL terms per dimension, averaged over vectors. Given with `labels`.
    """

    loss: Tensor | None = None
    logits: Tensor | None = None
    kl_target: Tensor | None = None
    kl_gloss: Tensor | None = None


def _unit_rms(x: Tensor) -> Tensor:
    return nn.functional.normalize(x, dim=-1) * math.sqrt(x.shape[-1])


class _Side(nn.Module):
    """What follows the encoder on one side: from a pooled vector to x, z and the KL term."""

    def __init__(self, config: DisentangledBiEncoderConfig) -> None:
        super().__init__()
        self.config = config
        size, width = config.hidden_size, config.projection_size
        self.projection = (
            nn.Sequential(nn.Linear(size, width), nn.GELU(), ZeroStartLinear(width, size)) if width else None
        )
        self.head = (
            DisentanglingHead(size, config.num_factors, config.delta, config.head_rank) if config.use_head else None
        )

    def forward(self, x: Tensor, with_kl: bool) -> tuple[Tensor, Tensor | None, Tensor | None]:
        if self.projection is not None:
            x = x + self.projection(x)
        if self.config.similarity == "cosine":
            x = _unit_rms(x)
        if self.head is None:
            return x, None, None
        noisy = self.training and self.config.head_noise
        if not (noisy or with_kl):
            return x, self.head.mean(x), None
        gaussians = self.head(x)
        z = gaussians.sample() if noisy else 0.5 * (gaussians.mu1 + gaussians.mu2)
        return x, z, gaussians.kl_per_dimension().mean() if with_kl else None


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
    adjustable_settings = ("alpha", "beta", "frozen_dropout", "head_noise", "prediction_prior_factor")

    def __init__(self, config: DisentangledBiEncoderConfig, backbone: PreTrainedModel | None = None) -> None:
        """Build a model at random, or around `backbone`, which both encoders then start from."""
        super().__init__(config)
        self.context_encoder = build_backbone(config.context_config) if backbone is None else backbone
        config.context_config = self.context_encoder.config
        self.gloss_encoder = None
        if not config.share_encoder:
            self.gloss_encoder = build_backbone(config.gloss_config) if backbone is None else copy.deepcopy(backbone)
            config.gloss_config = self.gloss_encoder.config
        self.target_side, self.gloss_side = _Side(config), _Side(config)
        size, files = config.hidden_size, config.lexicographer_files
        self.gloss_mean = nn.Buffer(torch.zeros(size)) if config.center_glosses else None
        self.file_vectors = nn.Parameter(torch.zeros(files, size)) if files else None
        self.log_scale = nn.Parameter(torch.zeros(())) if config.similarity == "cosine" else None
        self.prior_weight = nn.Parameter(torch.zeros(())) if config.frequency_prior else None
        self.post_init()
        # After post_init, which would overwrite the zeros that LoRA starts from.
        towers = (self.context_tower, self.gloss_tower)
        for encoder in dict.fromkeys(tower.encoder for tower in towers if tower.tuning == "adapters"):
            add_adapters(encoder, config.frozen_layers, config.adapter_rank, config.adapter_alpha)
        self._freeze()
        self.train()

    @property
    def context_tower(self) -> Tower:
        config = self.config
        return Tower(self.context_encoder, config.context_tuning, config.frozen_layers, config.frozen_dropout)

    @property
    def gloss_tower(self) -> Tower:
        config = self.config
        encoder = self.context_encoder if self.gloss_encoder is None else self.gloss_encoder
        return Tower(encoder, config.gloss_tuning, config.frozen_layers, config.frozen_dropout)

    def get_input_embeddings(self) -> nn.Module:
        return self.context_encoder.get_input_embeddings()

    def encode_targets(
        self, input_ids: Tensor, attention_mask: Tensor, target_spans: Tensor, states: Tensor | None = None
    ) -> Tensor:
        """Return target vectors `[T, n]`. Each row of `target_spans` `[T, 3]` is window, start and end."""
        tokens = self.context_tower(input_ids, attention_mask, states)
        window, start, end = target_spans.unbind(1)
        if self.config.target_pooling == "first":
            return tokens[window, start]
        positions = start[:, None] + torch.arange(int((end - start).max()), device=start.device)
        inside = positions < end[:, None]
        return _masked_mean(tokens[window[:, None], positions * inside], inside)

    def encode_glosses(self, input_ids: Tensor, attention_mask: Tensor, states: Tensor | None = None) -> Tensor:
        """Return gloss vectors `[G, n]`. They depend on the gloss encoder alone, so they can be kept."""
        tokens = self.gloss_tower(input_ids, attention_mask, states)
        return tokens[:, 0] if self.config.gloss_pooling == "first" else _masked_mean(tokens, attention_mask)

    def forward(
        self,
        context_input_ids: Tensor,
        context_attention_mask: Tensor,
        target_spans: Tensor,
        gloss_input_ids: Tensor,
        gloss_attention_mask: Tensor,
        gloss_files: Tensor,
        candidate_glosses: Tensor,
        candidate_counts: Tensor,
        labels: Tensor | None = None,
        context_states: Tensor | None = None,
        gloss_states: Tensor | None = None,
        gloss_vectors: Tensor | None = None,
    ) -> DisentangledBiEncoderOutput:
        """Score T targets in W windows against G distinct glosses.

        Args:
            context_input_ids, context_attention_mask: `[W, L]`.
            target_spans: `[T, 3]`: each target's window, first subword, and end.
            gloss_input_ids, gloss_attention_mask: `[G, L']`.
            gloss_files: `[G]`: each gloss's lexicographer file, or -1.
            candidate_glosses: `[T, C]`: each candidate's gloss, or -1 past the last.
            candidate_counts: `[T, C]`: each candidate's tag count.
            labels: `[T, C]`: true for gold candidates.
            context_states, gloss_states, gloss_vectors: What `frozen_parts` describes, if it is known.
        """
        targets = self.encode_targets(context_input_ids, context_attention_mask, target_spans, context_states)
        if gloss_vectors is None:
            gloss_vectors = self.encode_glosses(gloss_input_ids, gloss_attention_mask, gloss_states)
        # What follows is cheap, and half precision would blur close scores and the KL terms.
        with torch.autocast(targets.device.type, enabled=False):
            return self._score(
                targets.to(self.dtype),
                gloss_vectors.to(self.dtype),
                gloss_files,
                candidate_glosses,
                candidate_counts,
                None if labels is None else labels.bool(),
            )

    def extra_loss_terms(self, inputs: Mapping[str, Tensor], output: Any, args: Any, step: int = 0) -> LossTerms:
        return {name: (output[name], args.kl_weight) for name in ("kl_target", "kl_gloss") if name in output}

    def gloss_vector_part(self) -> FrozenPart:
        """Describe the gloss vectors, which hold for as long as the gloss encoder's weights do."""
        module, pooling = self.gloss_tower.whole_module(), self.config.gloss_pooling
        return FrozenPart("gloss_vectors", "gloss_", module, self.encode_glosses, pooling)

    def frozen_parts(self) -> list[FrozenPart]:
        parts = []
        for side, tower in (("context", self.context_tower), ("gloss", self.gloss_tower)):
            if side == "gloss" and tower.tuning == "frozen":
                parts.append(self.gloss_vector_part())
            elif tower.has_frozen_part:
                parts.append(FrozenPart(f"{side}_states", f"{side}_", tower.frozen_module(), tower.frozen_states, ""))
        return parts

    def unmeasured_parts(self) -> list[FrozenPart]:
        return [] if self.gloss_mean is None or self.gloss_mean.any() else [self.gloss_vector_part()]

    @torch.no_grad()
    def measure(self, gloss_vectors: Tensor) -> None:
        """Set the centre of the glosses from the vectors `[G, n]` of all the training glosses."""
        assert self.gloss_mean is not None
        self.gloss_mean.copy_(_unit_rms(gloss_vectors.float()).mean(0))

    def _score(
        self,
        targets: Tensor,
        glosses: Tensor,
        files: Tensor,
        candidates: Tensor,
        counts: Tensor,
        labels: Tensor | None,
    ) -> DisentangledBiEncoderOutput:
        config = self.config
        if self.gloss_mean is not None:
            glosses = _unit_rms(glosses) - self.gloss_mean
        if self.log_scale is not None:
            targets, glosses = _unit_rms(targets), _unit_rms(glosses)
        if self.file_vectors is not None:
            glosses = glosses + nn.functional.embedding(files.clamp(min=0), self.file_vectors) * (files >= 0)[:, None]
        x_target, z_target, kl_target = self.target_side(targets, with_kl=labels is not None)
        x_gloss, z_gloss, kl_gloss = self.gloss_side(glosses, with_kl=labels is not None)

        def similarity(target: Tensor, gloss: Tensor) -> Tensor:
            target, gloss = target.float(), gloss.float()
            if self.log_scale is not None:
                target = nn.functional.normalize(target, dim=1) * self.log_scale.exp()
                gloss = nn.functional.normalize(gloss, dim=1)
            return (target @ gloss.T).gather(1, candidates.clamp(min=0))

        logits = similarity(x_target, x_gloss)  # Eq. 26
        if z_target is not None:
            logits = config.alpha * logits + config.beta * similarity(z_target, z_gloss)  # Eq. 33 and 34
        if self.prior_weight is not None:
            if self.training and labels is not None:
                # The counts were taken on the training corpus, so each target has counted itself.
                counts = (counts - labels.to(counts.dtype)).clamp(min=0)
            factor = 1.0 if self.training else config.prediction_prior_factor
            logits = logits + factor * self.prior_weight * torch.log(counts + 0.5)
        logits = logits.masked_fill(candidates < 0, torch.finfo(logits.dtype).min)
        loss = None if labels is None else gold_cross_entropy(logits, labels)  # Eq. 35
        return DisentangledBiEncoderOutput(loss=loss, logits=logits, kl_target=kl_target, kl_gloss=kl_gloss)

    def _freeze(self) -> None:
        towers = (self.context_tower, self.gloss_tower)
        tuned = {weight for tower in towers for weight in tower.tuned_parameters()}
        for tower in towers:
            for weight in tower.encoder.parameters():
                weight.requires_grad_(weight in tuned)

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, ZeroStartLinear):
            module.reset_parameters()
        elif module is self:
            starts = (
                (self.gloss_mean, 0.0),
                (self.file_vectors, 0.0),
                (self.log_scale, math.log(self.config.initial_scale)),
                (self.prior_weight, 0.8),
            )
            for tensor, start in starts:
                if tensor is not None:
                    init.constant_(tensor, start)
        else:
            super()._init_weights(module)


def _masked_mean(tokens: Tensor, mask: Tensor) -> Tensor:
    weights = mask[..., None].to(torch.promote_types(tokens.dtype, torch.float32))
    return (tokens * weights).sum(1) / weights.sum(1)
