"""Running a stock encoder under any attention mask and any positions.

Each family wants them in its own form, and most take a wrong form without complaint.
"""

from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor
from transformers import PreTrainedConfig

from ...errors import WSDError

_DEBERTA = ("deberta", "deberta-v2")
_ROBERTA = ("roberta", "xlm-roberta")
_FAMILIES = ("bert", *_ROBERTA, "modernbert", *_DEBERTA)


def check_constrainable(config: PreTrainedConfig) -> None:
    """Refuse a backbone that would ignore the mask or the positions."""
    if config.model_type == "mpnet":
        reason = "MPNet's relative bias ignores the positions that it is given"
    elif config.model_type not in _FAMILIES:
        reason = "it is not known to obey a mask and positions"
    elif getattr(config, "conv_kernel_size", 0) > 0:
        reason = "its convolution (conv_kernel_size) mixes tokens across the mask"
    elif config.model_type in _DEBERTA and not (config.relative_attention and config.pos_att_type):
        reason = "it has no relative attention"
    else:
        return
    raise WSDError(f"Pconan cannot use this {config.model_type} backbone: {reason}. It takes: {', '.join(_FAMILIES)}.")


def takes_relative_positions(config: PreTrainedConfig) -> bool:
    return config.model_type in _DEBERTA


def encode(
    encoder: Any,
    embeddings: Tensor,
    mask: Tensor,
    token_types: Tensor,
    position_ids: Tensor,
    relative_positions: Tensor | None,
    **outputs: bool,
) -> Any:
    """Map word embeddings `[B, L, e]` to the stock encoder's output.

    Args:
        mask: `[B, L, L]`: true where the row may read the column.
        token_types, position_ids: `[B, L]`, both from 0.
        relative_positions: `[B, L, L]`: the row's position minus the column's, where `position_ids` do not say it.
        outputs: `output_hidden_states` and `output_attentions`.
    """
    config = encoder.config
    if config.model_type in _ROBERTA:
        position_ids = position_ids + config.pad_token_id + 1
    has_table = getattr(encoder.embeddings, "position_embeddings", None) is not None
    if has_table and (needed := int(position_ids.max()) + 1) > config.max_position_embeddings:
        raise WSDError(
            f"A sequence needs {needed} positions, and the backbone has {config.max_position_embeddings}. "
            "Lower the processor's max_length."
        )
    if getattr(config, "type_vocab_size", 0) < 2:
        token_types = torch.zeros_like(token_types)
    inputs = {"inputs_embeds": embeddings, "position_ids": position_ids}
    if takes_relative_positions(config):
        distances = _distances(position_ids) if relative_positions is None else relative_positions
        return _encode_deberta(
            encoder, encoder.embeddings(**inputs, token_type_ids=token_types), mask, distances, outputs
        )
    if relative_positions is not None:
        raise WSDError(f"A {config.model_type} backbone takes no relative positions. Set positions to 'restarted'.")
    if config.model_type == "modernbert":
        near = _distances(position_ids).abs() <= config.sliding_window
        masks = {"full_attention": _additive(mask, embeddings), "sliding_attention": _additive(mask & near, embeddings)}
        return encoder(**inputs, **outputs, attention_mask=masks)
    return encoder(**inputs, **outputs, attention_mask=_additive(mask, embeddings), token_type_ids=token_types)


def _distances(position_ids: Tensor) -> Tensor:
    return position_ids[:, :, None] - position_ids[:, None, :]


def _additive(mask: Tensor, like: Tensor) -> Tensor:
    """Return the one form, `[B, 1, L, L]`, that eager attention and sdpa both read rightly."""
    device = like.device.type
    dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else like.dtype
    lowest = max(torch.finfo(dtype).min, torch.finfo(like.dtype).min) / 2  # It fits both types, with a score added.
    return like.new_zeros(mask.shape).masked_fill(~mask, lowest)[:, None]


def _encode_deberta(encoder: Any, states: Tensor, mask: Tensor, distances: Tensor, outputs: dict[str, bool]) -> Any:
    """DeBERTa's own `forward` would drop the positions, so its layer stack is called directly."""
    stack = encoder.encoder
    precision: Any = nullcontext()
    if encoder.config.model_type == "deberta-v2":
        from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

        if stack.position_buckets > 0:
            distances = make_log_bucket_position(distances, stack.position_buckets, stack.max_relative_positions)
        distances = distances.long().repeat_interleave(encoder.config.num_attention_heads, 0)[None]
    else:  # Version 1 masks half-precision scores with fp32's lowest value, which overflows.
        precision = torch.autocast(states.device.type, enabled=False)
    with precision:
        return stack(states, mask, relative_pos=distances, **{"output_hidden_states": False} | outputs)
