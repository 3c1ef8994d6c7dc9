"""Records to the disentangled bi-encoder's tensors."""

import random
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import torch
from transformers import BatchFeature

from ..errors import WSDError
from ..inventory import Sense, SenseInventory
from .glosses import gloss_text
from .padding import pad, pad_ids
from .processing_wsd import WSDProcessor
from .target_finder import TargetFinder
from .targets import ResolvedTarget
from .windows import Ids, Placement, enclose, place_targets

_NO_SENSE = Sense("", "", "")


class Item(NamedTuple):
    """One target, ready to be batched."""

    placement: Placement
    senses: tuple[Sense, ...]
    gold: tuple[str, ...]


class DisentangledBiEncoderProcessor(WSDProcessor):
    """Builds context windows and gloss batches. It is also the data collator. The defaults are the paper's.

    Args:
        inventory: By default WordNet 3.0.
        target_finder: By default the one in the package.
        max_context_length, max_gloss_length: In subwords, special tokens included. A longer text is
            windowed, and a longer gloss is cut.
        gloss_synonyms, gloss_hypernyms, gloss_examples: How many of each join the definition.
    """

    def __init__(
        self,
        tokenizer: Any,
        inventory: SenseInventory | None = None,
        target_finder: TargetFinder | None = None,
        max_context_length: int = 128,
        max_gloss_length: int = 32,
        gloss_synonyms: int = 0,
        gloss_hypernyms: int = 0,
        gloss_examples: int = 0,
    ) -> None:
        super().__init__(tokenizer, inventory, target_finder)
        for length in (max_context_length, max_gloss_length):
            if not 3 <= length <= tokenizer.model_max_length:
                raise WSDError(
                    f"max_context_length and max_gloss_length must be from 3 to {tokenizer.model_max_length}, "
                    f"the most that this backbone takes, not {length}."
                )
        self.max_context_length = max_context_length
        self.max_gloss_length = max_gloss_length
        self.gloss_synonyms = gloss_synonyms
        self.gloss_hypernyms = gloss_hypernyms
        self.gloss_examples = gloss_examples

    def __call__(self, records: Any, return_tensors: str = "pt") -> BatchFeature:  # type: ignore[override]
        """Return the arguments of the model's `forward` for one record or several.

        Row i of the model's `logits` is the i-th target, counting through the records, and column j is its
        j-th candidate. `labels` is there if any target has a gold sense.
        """
        passages = self._resolved(records, return_tensors)
        return self.collate([item for text, targets in passages for item in self.items(text, targets)])

    def training_examples(self, text: str, targets: Sequence[ResolvedTarget], rng: random.Random) -> list[list[Item]]:
        windows: dict[Ids, list[Item]] = {}
        for item in self.items(text, [target for target in targets if target.teaches]):
            windows.setdefault(item.placement.window, []).append(item)
        return list(windows.values())

    def example_length(self, example: Sequence[Item]) -> int:
        return len(example[0].placement.window)

    def items(self, text: str, targets: Sequence[ResolvedTarget]) -> list[Item]:
        spans = [(resolved.target.start, resolved.target.end) for resolved in targets]
        placements = place_targets(self.tokenizer, text, spans, self.max_context_length)
        return [
            Item(placement, resolved.senses, resolved.target.gold)
            for placement, resolved in zip(placements, targets, strict=True)
        ]

    def gloss_text(self, sense: Sense) -> str:
        return gloss_text(sense, self.gloss_synonyms, self.gloss_hypernyms, self.gloss_examples)

    def gloss_ids(self, texts: Iterable[str]) -> list[Ids]:
        return [enclose(self.tokenizer, ids[: self.max_gloss_length - 2]) for ids in self._cached_subwords(list(texts))]

    def collate(self, items: Sequence[Item]) -> BatchFeature:
        """Batch items. Each window and each gloss is in the batch once."""
        windows: dict[Ids, int] = {}
        glosses: dict[tuple[str, int], int] = {}

        def gloss_row(sense: Sense) -> int:
            file = -1 if sense.lexicographer_file is None else sense.lexicographer_file
            return glosses.setdefault((self.gloss_text(sense), file), len(glosses))

        spans = [(windows.setdefault(window, len(windows)), start, end) for (window, start, end), _, _ in items]
        candidates = [[gloss_row(sense) for sense in item.senses] for item in items]
        if not glosses:
            gloss_row(_NO_SENSE)  # Encoders cannot take an empty batch.
        context_ids, context_mask = pad_ids(list(windows), self.tokenizer.pad_token_id)
        gloss_ids, gloss_mask = pad_ids(self.gloss_ids(text for text, _ in glosses), self.tokenizer.pad_token_id)
        batch = {
            "context_input_ids": context_ids,
            "context_attention_mask": context_mask,
            "target_spans": torch.tensor(spans),
            "gloss_input_ids": gloss_ids,
            "gloss_attention_mask": gloss_mask,
            "gloss_files": torch.tensor([file for _, file in glosses]),
            "candidate_glosses": pad(candidates, -1),
            "candidate_counts": pad([[sense.count or 0 for sense in item.senses] for item in items], 0),
        }
        return BatchFeature(batch | self._labels(items))
