"""The disentangled bi-encoder (Zhang et al. 2022, section 3.2)."""

import copy
import dataclasses
import functools
import math
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers import initialization as init
from transformers.utils import ModelOutput

from ..errors import WSDError
from .adapters import add_adapters
from .backbones import build_backbone
from .base import LossTerms, WSDModel, gold_cross_entropy, stock_forward
from .configuration_disentangled import DisentangledBiEncoderConfig
from .disentangling_head import ZeroStartLinear
from .pooling import masked_mean, pool_unpadded, target_places
from .sense_links import LinkedMean, inverse_norm, unit_rms
from .side import Side
from .tower import FrozenPart, Tower

_TOKENS_WORTH_A_PASS = 256
_WHOLE: list[tuple[Any, int | None]] = [(slice(None), None)]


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
    adjustable_settings = (
        "alpha",
        "beta",
        "frozen_dropout",
        "related_dropout",
        "projection_dropout",
        "head_noise",
        "prediction_prior_factor",
        "prediction_unseen_bonus",
        "temperature",
        "reading_weight",
    )

    def __init__(self, config: DisentangledBiEncoderConfig, backbone: PreTrainedModel | None = None) -> None:
        """Build a model at random, or around `backbone`, which both encoders then start from."""
        super().__init__(config)
        self.context_encoder = build_backbone(config.context_config) if backbone is None else backbone
        config.context_config = self.context_encoder.config
        self.gloss_encoder = None
        if not config.share_encoder:
            self.gloss_encoder = build_backbone(config.gloss_config) if backbone is None else copy.deepcopy(backbone)
            config.gloss_config = self.gloss_encoder.config
        self.target_side, self.gloss_side = Side(config), Side(config)
        size, files = config.hidden_size, config.lexicographer_files
        self.gloss_mean = nn.Buffer(torch.zeros(size)) if config.center_glosses else None
        self.file_vectors = nn.Parameter(torch.zeros(files, size)) if files else None
        if config.link_rank:
            self.example_mean = nn.Buffer(torch.zeros(size))
            self.examples, self.related = LinkedMean(size, config.link_rank), LinkedMean(size, config.link_rank)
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

    @property
    def example_tower(self) -> Tower:
        """Only its frozen part is used."""
        return Tower(self.context_encoder, "adapters", self.config.example_layers, 0.0)

    def get_input_embeddings(self) -> nn.Module:
        return self.context_encoder.get_input_embeddings()

    def encode_targets(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        target_spans: Tensor,
        states: Tensor | None = None,
        pooled: Tensor | None = None,
    ) -> Tensor:
        """Return the targets' x, `[T, n]`. Each row of `target_spans` `[T, 3]` is window, start and end."""
        if pooled is None:
            places, inside = target_places(target_spans, self.config.target_pooling)
            wanted = torch.zeros_like(input_ids, dtype=torch.bool)
            wanted[places] = True
            pooled = masked_mean(self.context_tower(input_ids, attention_mask, states, wanted)[places], inside)
        targets = pooled.to(self.dtype)
        if self.training and self.context_tower.is_fixed:
            targets = nn.functional.dropout(targets, self.config.frozen_dropout)
        with _exactly(targets):
            return self.target_side.project(targets if self.log_scale is None else unit_rms(targets))

    def encode_glosses(self, input_ids: Tensor, attention_mask: Tensor, states: Tensor | None = None) -> Tensor:
        """Return gloss vectors `[G, n]`. They depend on the gloss encoder alone, so they can be kept."""
        vectors, groups = [], _by_length(attention_mask) if self.training else _WHOLE
        for rows, length in groups:
            ids, mask = input_ids[rows, :length], attention_mask[rows, :length]
            tokens = self.gloss_tower(ids, mask, None if states is None else states[rows, :length])
            vectors.append(tokens[:, 0] if self.config.gloss_pooling == "first" else masked_mean(tokens, mask))
        return vectors[0] if len(groups) == 1 else torch.cat(vectors)[torch.cat([rows for rows, _ in groups]).argsort()]

    def encode_examples(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        """Return `[E, n]`: what the context encoder's lower layers make of the ids that are marked by being `~id`."""
        marked = input_ids < 0
        states = self.example_tower.frozen_states(torch.where(marked, ~input_ids, input_ids), attention_mask)
        return masked_mean(states, marked)

    def encode_senses(
        self,
        gloss_input_ids: Tensor,
        gloss_attention_mask: Tensor,
        gloss_files: Tensor,
        related_links: Any = None,
        example_links: Tensor | None = None,
        example_input_ids: Any = None,
        example_attention_mask: Any = None,
        gloss_states: Tensor | None = None,
        gloss_vectors: Tensor | None = None,
        example_vectors: Tensor | None = None,
    ) -> Tensor:
        """Return the x of S senses, `[S, n]`. They depend on no context, so prediction keeps them.

        Args:
            gloss_input_ids, gloss_attention_mask: `[G, L]`: the senses' glosses, and then those of related senses.
            gloss_files: `[S]`: each sense's lexicographer file, or -1.
            related_links, example_links: `[K, 2]`: a sense, and a gloss or an example that it is linked to.
            example_input_ids, example_attention_mask: `[E, L']`.
            gloss_states, gloss_vectors, example_vectors: What `frozen_parts` describes, if it is known.
        """
        if bool(self.config.link_rank) != (related_links is not None):
            raise WSDError("A model with link_rank needs a processor with sense_links, and the other way round.")
        if gloss_vectors is None:
            gloss_vectors = self.encode_glosses(gloss_input_ids, gloss_attention_mask, gloss_states)
        if example_vectors is None and self.config.link_rank:
            example_vectors = self.encode_examples(example_input_ids, example_attention_mask)
        with _exactly(gloss_vectors):
            glosses = gloss_vectors.to(self.dtype)
            if self.gloss_mean is not None:
                glosses = unit_rms(glosses) - self.gloss_mean
            if self.log_scale is not None:
                glosses = unit_rms(glosses)
            senses = glosses[: len(gloss_files)]
            if self.file_vectors is not None:
                fields = nn.functional.embedding(gloss_files.clamp(min=0), self.file_vectors)
                senses = senses + fields * (gloss_files >= 0)[:, None]
            if example_vectors is not None:
                examples = unit_rms(unit_rms(example_vectors.to(self.dtype)) - self.example_mean)
                senses = senses + self.examples(len(senses), examples, example_links)
                if self.training:
                    kept = torch.rand(len(senses), device=senses.device) >= self.config.related_dropout
                    related_links = related_links[kept[related_links[:, 0]]]
                senses = senses + self.related(len(senses), glosses, related_links)
            return self.gloss_side.project(senses)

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
        context_states: Tensor | None = None,
        target_vectors: Tensor | None = None,
        sense_vectors: Tensor | None = None,
        output_hidden_states: bool | None = None,
        output_attentions: bool | None = None,
        return_dict: bool | None = None,
        **sense_inputs: Tensor,
    ) -> DisentangledBiEncoderOutput:
        """Score T targets in W windows against S distinct senses.

        Args:
            context_input_ids, context_attention_mask: `[W, L]`.
            target_spans: `[T, 3]`: each target's window, first subword, and end.
            candidate_glosses: `[T, C]`: which of the senses each candidate is, or -1 past the last.
            candidate_counts: `[T, C]`: each candidate's tag count.
            labels: `[T, C]`: 1 for gold candidates.
            in_counts: `[T]`: true where the tag counts were taken on this very target, among others.
            context_states, target_vectors: What `frozen_parts` describes, if it is known.
            sense_vectors, sense_inputs: The result of `encode_senses`, or else its arguments.
        """
        encoded: Mapping[str, Any] = {}
        if output_hidden_states or output_attentions:
            wanted = bool(output_hidden_states), bool(output_attentions)
            encoded = self.context_tower.inspect(context_input_ids, context_attention_mask, *wanted)
            places, inside = target_places(target_spans, self.config.target_pooling)
            target_vectors = masked_mean(encoded["last_hidden_state"][places], inside)
        targets = self.encode_targets(
            context_input_ids, context_attention_mask, target_spans, context_states, target_vectors
        )
        senses = self.encode_senses(**sense_inputs) if sense_vectors is None else sense_vectors
        with _exactly(targets):
            gold = None if labels is None else labels.bool()
            if self.training and gold is not None and in_counts is not None:
                # A count that holds the target itself would give its sense away.
                candidate_counts = (candidate_counts - (gold & in_counts[:, None]).long()).clamp(min=0)
            output = self._score(targets, senses, candidate_glosses, candidate_counts, gold)
        return dataclasses.replace(
            output, hidden_states=encoded.get("hidden_states"), attentions=encoded.get("attentions")
        )

    def extra_loss_terms(self, inputs: Mapping[str, Tensor], output: Any, args: Any, step: int = 0) -> LossTerms:
        terms = {name: (output[name], args.kl_weight) for name in ("kl_target", "kl_gloss") if name in output}
        if args.negatives_weight and "negatives" in output:
            terms["negatives"] = (output.negatives, args.negatives_weight)
        return terms

    def sense_parts(self) -> list[FrozenPart]:
        """Describe the vectors that `encode_senses` takes, which hold for as long as the encoder's weights do."""
        module, pooling = self.gloss_tower.whole_module(), self.config.gloss_pooling
        parts = [FrozenPart("gloss_vectors", "gloss_", module, self.encode_glosses, pooling)]
        if self.config.link_rank:
            module = self.example_tower.frozen_module()
            parts.append(FrozenPart("example_vectors", "example_", module, self.encode_examples, ""))
        return parts

    def frozen_parts(self) -> list[FrozenPart]:
        parts = []
        for side, tower in (("context", self.context_tower), ("gloss", self.gloss_tower)):
            if tower.is_fixed:
                parts += self.sense_parts() if side == "gloss" else self.target_parts()
            elif tower.has_frozen_part:
                parts.append(FrozenPart(f"{side}_states", f"{side}_", tower.frozen_module(), tower.frozen_states, ""))
        return parts

    def target_parts(self) -> list[FrozenPart]:
        tower = self.context_tower
        if not tower.is_fixed:
            return []
        pool = functools.partial(pool_unpadded, how=self.config.target_pooling)
        return [FrozenPart("target_vectors", "context_", tower.whole_module(), tower, "", pool)]

    def unmeasured_parts(self) -> list[FrozenPart]:
        return [] if self.gloss_mean is None or self.gloss_mean.any() else self.sense_parts()

    @torch.no_grad()
    def measure(self, gloss_vectors: Tensor, example_vectors: Tensor | None = None) -> None:
        """Set the centres from the vectors of all the training glosses and examples."""
        assert self.gloss_mean is not None
        self.gloss_mean.copy_(unit_rms(gloss_vectors.float()).mean(0))
        if example_vectors is not None:
            self.example_mean.copy_(unit_rms(example_vectors.float()).mean(0))

    def _score(
        self, targets: Tensor, senses: Tensor, candidates: Tensor, counts: Tensor, labels: Tensor | None
    ) -> DisentangledBiEncoderOutput:
        config = self.config
        z_target, kl_target = self.target_side.disentangle(targets, with_kl=labels is not None)
        z_gloss, kl_gloss = self.gloss_side.disentangle(senses, with_kl=labels is not None)

        def similarity(target: Tensor, gloss: Tensor) -> Tensor:
            target, gloss = target.float(), gloss.float()
            if self.log_scale is None:
                return target @ gloss.T
            return (target @ gloss.T) * (inverse_norm(target) * self.log_scale.exp()) * inverse_norm(gloss).T

        scores = similarity(targets, senses)  # Eq. 26
        if z_target is not None and z_gloss is not None:
            scores = config.alpha * scores + config.beta * similarity(z_target, z_gloss)  # Eq. 33 and 34
        logits = scores.gather(1, candidates.clamp(min=0))
        negatives = _against_others(scores, candidates, labels) if self.training and labels is not None else None
        if self.prior_weight is not None:
            factor = 1.0 if self.training else config.prediction_prior_factor
            logits = logits + factor * self.prior_weight * torch.log(counts + 0.5)
        if not self.training:
            logits = (logits + config.prediction_unseen_bonus * (counts == 0)) / config.temperature
        logits = logits.masked_fill(candidates < 0, torch.finfo(logits.dtype).min)
        loss = None if labels is None else gold_cross_entropy(logits, labels)  # Eq. 35
        return DisentangledBiEncoderOutput(loss, logits, kl_target, kl_gloss, negatives)

    def _freeze(self) -> None:
        towers = (self.context_tower, self.gloss_tower)
        tuned = {weight for tower in towers for weight in tower.tuned_parameters()}
        for tower in towers:
            for weight in tower.encoder.parameters():
                weight.requires_grad_(weight in tuned)

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, ZeroStartLinear | LinkedMean):
            module.reset_parameters()
        elif module is self:
            starts = (
                (self.gloss_mean, 0.0),
                (getattr(self, "example_mean", None), 0.0),
                (self.file_vectors, 0.0),
                (self.log_scale, math.log(self.config.initial_scale)),
                (self.prior_weight, 0.8),
            )
            for tensor, start in starts:
                if tensor is not None:
                    init.constant_(tensor, start)
        else:
            super()._init_weights(module)


def _by_length(mask: Tensor) -> list[tuple[Any, int | None]]:
    """Part a batch into its short and its long rows, where that spares most padding. Return rows and their length."""
    lengths, rows = mask.sum(1).sort()
    spared = torch.arange(1, len(rows) + 1, device=mask.device) * (mask.shape[1] - lengths)
    cut = int(spared.argmax()) + 1
    if cut == len(rows) or spared[cut - 1] < _TOKENS_WORTH_A_PASS:
        return _WHOLE
    return [(rows[:cut], int(lengths[cut - 1])), (rows[cut:], None)]


def _exactly(tensor: Tensor) -> torch.autocast:
    """What follows the encoders is cheap, and half precision would blur close scores and the KL terms."""
    return torch.autocast(tensor.device.type, enabled=False)


def _against_others(scores: Tensor, candidates: Tensor, labels: Tensor) -> Tensor:
    """Return the cross-entropy of the gold senses against those that are no candidate, from all scores `[T, S]`."""
    rows = candidates.clamp(min=0)

    def spread(flags: Tensor) -> Tensor:
        return torch.zeros_like(scores).scatter_add(1, rows, flags.to(scores.dtype)) > 0

    gold = spread(labels)
    return gold_cross_entropy(scores.masked_fill(spread(candidates >= 0) & ~gold, torch.finfo(scores.dtype).min), gold)
