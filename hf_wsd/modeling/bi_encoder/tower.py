"""How one side of the bi-encoder runs its encoder: which layers it tunes, and how it pools their output.

These modules hold no weights and are handed the encoder in each call, since two towers may share one.
"""

import copy
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from ..adapters import is_adapted, without_adapters
from ..backbones import showing_attention
from ..views import eval_view, lower_layers, skipping_last_mlp, upper_layers
from .pooling import pool, span_places, whole_spans

_TOKENS_WORTH_A_PASS = 256
_ONE_GROUP: list[tuple[Any, int | None]] = [(slice(None), None)]


class FrozenLayers(nn.Module):
    """Runs an encoder's lowest `depth` layers, or for None all of it, with no adapters, dropout or gradient."""

    def __init__(self, depth: int | None) -> None:
        super().__init__()
        self.depth = depth

    def part_of(self, encoder: PreTrainedModel) -> PreTrainedModel:
        """Return what it runs, as an encoder of its own."""
        part = encoder if self.depth is None else lower_layers(encoder, self.depth)
        return eval_view(part, lambda child: without_adapters(child) if hasattr(child, "base_layer") else None)

    @torch.no_grad()
    def forward(self, encoder: PreTrainedModel, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        """Map ids `[B, L]` to token vectors `[B, L, n]`."""
        return self.part_of(encoder)(input_ids=input_ids, attention_mask=attention_mask)[0]


class Tower(nn.Module):
    """Maps texts to a vector for each span.

    Args:
        tuning: `full`, `adapters` or `frozen`.
        depth: How many lower layers stay frozen. A `frozen` tower ends there, or for None reads the whole encoder.
        dropout: Between the frozen and the tuned layers.
    """

    def __init__(self, tuning: str, depth: int | None, pooling: str, dropout: float = 0.0) -> None:
        super().__init__()
        self.tuning, self.depth, self.pooling, self.dropout = tuning, depth, pooling, dropout
        self.frozen: Any = FrozenLayers(depth) if tuning == "frozen" or depth else None

    def forward(
        self, encoder: PreTrainedModel, input_ids: Tensor, attention_mask: Tensor, spans: Tensor | None = None
    ) -> Tensor:
        """Map ids `[B, L]` to `[T, n]`. `spans` `[T, 3]` are as for `pool`, and by default whole rows."""
        if spans is not None:
            return pool(self.tokens(encoder, input_ids, attention_mask, spans), spans, self.pooling)
        vectors, groups = [], _short_and_long(attention_mask) if encoder.training else _ONE_GROUP
        for rows, length in groups:
            ids, mask = input_ids[rows, :length], attention_mask[rows, :length]
            vectors.append(pool(self.tokens(encoder, ids, mask), whole_spans(mask), self.pooling))
        return vectors[0] if len(groups) == 1 else torch.cat(vectors)[torch.cat([rows for rows, _ in groups]).argsort()]

    def tokens(
        self, encoder: PreTrainedModel, input_ids: Tensor, attention_mask: Tensor, spans: Tensor | None = None
    ) -> Tensor:
        """Return token vectors `[B, L, n]`. With `spans`, only those that are pooled need be right."""
        if self.tuning == "frozen":
            return self.frozen(encoder, input_ids, attention_mask)
        if encoder.training and self.depth:
            states = self.frozen(encoder, input_ids, attention_mask).to(encoder.dtype)
            states = nn.functional.dropout(states, self.dropout)
            if encoder.is_activation_checkpointing:
                states = states.detach().requires_grad_()  # Or reentrant checkpointing gives no gradients.
            encoder = upper_layers(encoder, self.depth, states)
        elif not encoder.training and spans is not None:
            wanted = torch.zeros_like(input_ids, dtype=torch.bool)
            wanted[span_places(spans, self.pooling)[0]] = True
            encoder = skipping_last_mlp(encoder, wanted)
        return encoder(input_ids=input_ids, attention_mask=attention_mask)[0]

    def stock_output(self, encoder: PreTrainedModel, input_ids: Tensor, attention_mask: Tensor, **outputs: bool) -> Any:
        """Run the encoder in one piece, so that it can give its hidden states and attentions."""
        if self.tuning == "frozen" and any(map(is_adapted, encoder.modules())):
            # transformers hooks into the layers when it is first asked, and through a view would do so on every call.
            encoder = copy.deepcopy(self.part_of(encoder))
        with showing_attention(encoder, outputs["output_attentions"]):
            return encoder(input_ids, attention_mask, **outputs)

    def part_of(self, encoder: PreTrainedModel) -> PreTrainedModel:
        """Return the encoder that this tower amounts to in prediction."""
        return self.frozen.part_of(encoder) if self.tuning == "frozen" else encoder

    def tuned_parameters(self, encoder: PreTrainedModel) -> list[nn.Parameter]:
        if self.tuning == "frozen":
            return []
        if self.tuning == "adapters":
            return [weight for name, weight in encoder.named_parameters() if ".lora_" in name]
        frozen = set(self.frozen.part_of(encoder).parameters()) if self.depth else set()
        return [weight for weight in encoder.parameters() if weight not in frozen]


def _short_and_long(mask: Tensor) -> list[tuple[Any, int | None]]:
    """Split a batch into its short and its long rows, where that spares most padding. Return rows and their length."""
    lengths, rows = mask.sum(1).sort()
    spared = torch.arange(1, len(rows) + 1, device=mask.device) * (mask.shape[1] - lengths)
    cut = int(spared.argmax()) + 1
    if cut == len(rows) or spared[cut - 1] < _TOKENS_WORTH_A_PASS:
        return _ONE_GROUP
    return [(rows[:cut], int(lengths[cut - 1])), (rows[cut:], None)]
