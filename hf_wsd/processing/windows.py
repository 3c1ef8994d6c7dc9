"""Placing targets in windows of subwords that fit an encoder."""

import bisect
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from transformers import PreTrainedTokenizerBase

from ..letters import plain_letters, plain_offsets

_SURROGATE = re.compile("[\ud800-\udfff]")

Ids = tuple[int, ...]


class Placement(NamedTuple):
    """A window's ids, special tokens included, and the range of a target's subwords in it."""

    window: Ids
    start: int
    end: int


def subwords(tokenizer: PreTrainedTokenizerBase, texts: Sequence[str]) -> Any:
    """Tokenise in full, with offsets into each text's `plain_letters`. `[SEP]` and its like stay text."""
    encoding = tokenizer(
        [_SURROGATE.sub("\ufffd", plain_letters(text)) for text in texts],  # Tokenizers take only what UTF-8 holds.
        add_special_tokens=False,
        split_special_tokens=True,
        return_offsets_mapping=True,
        return_attention_mask=False,
        verbose=False,
    )
    # SentencePiece vocabularies hold `</s>` as an ordinary piece too, so splitting is not enough.
    special = set(tokenizer.all_special_ids)
    for ids in encoding["input_ids"]:
        if not special.isdisjoint(ids):
            ids[:] = [tokenizer.unk_token_id if id_ in special else id_ for id_ in ids]
    return encoding


def enclose(tokenizer: PreTrainedTokenizerBase, ids: Sequence[int]) -> Ids:
    return (tokenizer.cls_token_id, *ids, tokenizer.sep_token_id)


def locate(
    tokenizer: PreTrainedTokenizerBase, text: str, spans: Sequence[tuple[int, int]], max_size: int
) -> tuple[list[int], list[tuple[int, int]]]:
    """Return a text's subwords, and the range of them that each character span has, cut to `max_size`."""
    if not spans:
        return [], []
    encoding = subwords(tokenizer, [text])
    ids, offsets = encoding["input_ids"][0], encoding["offset_mapping"][0]
    starts, ends = [start for start, _ in offsets], [end for _, end in offsets]
    ranges, plain = [], plain_offsets(text)
    for start, end in ((plain[start], plain[end]) for start, end in spans):
        # A span that the tokenizer drops, such as a zero-width space, takes its neighbour's subword.
        first = max(0, min(bisect.bisect_right(ends, start), len(ids) - 1))
        ranges.append((first, min(max(first + 1, bisect.bisect_left(starts, end)), first + max_size)))
    return ids or [tokenizer.unk_token_id], ranges


def place_targets(
    tokenizer: PreTrainedTokenizerBase, text: str, spans: Sequence[tuple[int, int]], max_length: int
) -> list[Placement]:
    """Place each character span in a window of at most `max_length` ids.

    The windows depend on the text alone, so a target's score does not depend on which other targets
    were asked for. They overlap by a quarter, so a target has at least an eighth of a window each side.
    """
    size = max_length - 2
    ids, ranges = locate(tokenizer, text, spans, size)
    margin = size // 8
    stride = size - 2 * margin
    windows: dict[int, Ids] = {}
    placements = []
    for first, stop in ranges:
        origin = max(0, first - margin) // stride * stride
        if stop > origin + size:
            origin = first - (size - (stop - first)) // 2
        origin = max(0, min(origin, len(ids) - size))
        if origin not in windows:
            windows[origin] = enclose(tokenizer, ids[origin : origin + size])
        placements.append(Placement(windows[origin], first - origin + 1, stop - origin + 1))
    return placements
