"""Records to the disentangled bi-encoder's tensors."""

import random
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor
from transformers import BatchFeature, PreTrainedTokenizerBase

from ...errors import WSDError
from ...inventory import Sense, SenseInventory
from ...padding import pad, pad_ids
from ...targets.finder import TargetFinder
from ...targets.resolver import ResolvedTarget
from ..base import WSDProcessor
from ..glosses import gloss_text
from ..windows import Ids, Placement, enclose, place_targets
from .links import Links, link_rows, placed_examples

_NO_SENSE = Sense("", "", "")
_KEPT_LINKS = 150_000


class Item(NamedTuple):
    """One target, ready to be batched."""

    placement: Placement
    senses: tuple[Sense, ...]
    gold: tuple[str, ...]
    in_counts: bool = False


class DisentangledBiEncoderProcessor(WSDProcessor):
    """Builds context windows and gloss batches. It is also the data collator. The defaults are the paper's.

    Args:
        inventory: By default WordNet 3.0.
        target_finder: By default the one in the package.
        max_context_length, max_gloss_length: In subwords, special tokens included. A longer text is
            windowed, and a longer gloss is cut.
        gloss_synonyms, gloss_hypernyms, gloss_examples: How many of each join the definition.
        sense_links: Link each sense to its examples and related senses, for a model with `link_rank`.
    """

    def __init__(
        self,
        tokenizer: PreTrainedTokenizerBase,
        inventory: SenseInventory | None = None,
        target_finder: TargetFinder | None = None,
        max_context_length: int = 128,
        max_gloss_length: int = 32,
        gloss_synonyms: int = 0,
        gloss_hypernyms: int = 0,
        gloss_examples: int = 0,
        sense_links: bool = False,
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
        self.sense_links = sense_links
        self._kept_links: dict[Hashable, Links] = {}

    def with_inventory(self, inventory: SenseInventory) -> Self:
        processor = super().with_inventory(inventory)
        processor._kept_links = {}
        return processor

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_kept_links": {}}

    def __call__(self, records: Any, return_tensors: str = "pt") -> BatchFeature:  # type: ignore[override]
        """Return the arguments of the model's `forward` for one record or several.

        Row i of the model's `logits` is the i-th target, counting through the records, and column j is its
        j-th candidate. `labels` is there if any target has the field `gold`.
        """
        passages, labelled = self._resolved(records, return_tensors)
        return self.collate([item for text, targets in passages for item in self.items(text, targets)], labelled)

    def training_examples(self, text: str, targets: Sequence[ResolvedTarget], rng: random.Random) -> list[list[Item]]:
        windows: dict[Ids, list[Item]] = {}
        for item in self.items(text, [target for target in targets if target.is_trainable]):
            windows.setdefault(item.placement.window, []).append(item)
        return list(windows.values())

    def example_length(self, example: Sequence[Item]) -> int:
        return len(example[0].placement.window)

    def items(self, text: str, targets: Sequence[ResolvedTarget]) -> list[Item]:
        spans = [(resolved.target.start, resolved.target.end) for resolved in targets]
        placements = place_targets(self.tokenizer, text, spans, self.max_context_length)
        return [
            Item(placement, resolved.senses, resolved.target.gold, resolved.target.in_counts)
            for placement, resolved in zip(placements, targets, strict=True)
        ]

    def gloss_text(self, sense: Sense) -> str:
        return gloss_text(sense, self.gloss_synonyms, self.gloss_hypernyms, self.gloss_examples)

    def gloss_ids(self, texts: Iterable[str]) -> list[Ids]:
        first, last = enclose(self.tokenizer, ())  # Once, since a tokenizer is slow to look them up.
        return [(first, *ids[: self.max_gloss_length - 2], last) for ids in self._cached_subwords(list(texts))]

    def sense_identity(self, sense: Sense) -> Hashable:
        """Return what a sense's vector depends on. The senses of one synset usually share it."""
        links = (sense.synset or sense.lemma, sense.examples) if self.sense_links else ()
        return self.gloss_text(sense), sense.lexicographer_file, *links

    def collate(self, items: Sequence[Item], labelled: bool = False) -> BatchFeature:
        """Batch items. Each window and each sense is in the batch once."""
        batch, senses = self.collate_targets(items)
        batch |= self.collate_senses(list(senses.values()) or [_NO_SENSE], True)  # Encoders cannot take an empty batch.
        if any(item.in_counts for item in items):
            batch["in_counts"] = torch.tensor([item.in_counts for item in items])
        return BatchFeature(batch | self._labels(items, labelled))

    def collate_targets(self, items: Sequence[Item]) -> tuple[dict[str, Tensor], dict[Hashable, Sense]]:
        """Return the targets' tensors, and by identity the senses that `candidate_glosses` counts through."""
        windows: dict[Ids, int] = {}
        # Targets of one lemma share the same objects, whose identities need be built only once.
        distinct = {id(sense): sense for item in items for sense in item.senses}
        identities = {key: self.sense_identity(sense) for key, sense in distinct.items()}
        senses = {identities[key]: sense for key, sense in distinct.items()}
        rows = {identity: row for row, identity in enumerate(senses)}
        spans = [(windows.setdefault(window, len(windows)), start, end) for (window, start, end), *_ in items]
        ids, mask = pad_ids(list(windows), self.tokenizer.pad_token_id)
        batch = {
            "context_input_ids": ids,
            "context_attention_mask": mask,
            "target_spans": torch.tensor(spans),
            "candidate_glosses": pad([[rows[identities[id(sense)]] for sense in item.senses] for item in items], -1),
            "candidate_counts": pad([[sense.count or 0 for sense in item.senses] for item in items], 0),
        }
        return batch, senses

    def collate_senses(self, senses: Sequence[Sense], keep_links: bool = False) -> dict[str, Tensor]:
        """Return the arguments of the model's `encode_senses`. Training keeps the links, which it needs again."""
        glosses = self.gloss_ids(map(self.gloss_text, senses))
        files = [-1 if sense.lexicographer_file is None else sense.lexicographer_file for sense in senses]
        batch = {"gloss_files": torch.tensor(files)}
        pad_id = self.tokenizer.pad_token_id
        if self.sense_links:
            links = self._cached_links(senses) if keep_links else self._links(senses)
            batch["related_links"], glosses = link_rows([link.related for link in links], glosses)
            unlinked = Placement((self.tokenizer.cls_token_id,), 0, 1)  # Encoders cannot take an empty batch.
            batch["example_links"], examples = link_rows([link.examples for link in links], [unlinked])
            batch["example_spans"] = torch.tensor([(row, start, end) for row, (_, start, end) in enumerate(examples)])
            windows = [example.window for example in examples]
            batch["example_input_ids"], batch["example_attention_mask"] = pad_ids(windows, pad_id)
        batch["gloss_input_ids"], batch["gloss_attention_mask"] = pad_ids(glosses, pad_id)
        return batch

    def _links(self, senses: Sequence[Sense]) -> list[Links]:
        exceptions = self.inventory.exceptions or SenseInventory.wordnet().exceptions
        related = self.inventory.related_to_each(senses)
        glosses = iter(self.gloss_ids(self.gloss_text(other) for others in related for other in others))
        return [
            Links(
                placed_examples(sense, self.tokenizer, self.max_gloss_length, exceptions),
                [next(glosses) for _ in others],
            )
            for sense, others in zip(senses, related, strict=True)
        ]

    def _cached_links(self, senses: Sequence[Sense]) -> list[Links]:
        if len(self._kept_links) > _KEPT_LINKS:
            self._kept_links = {}
        keys = [(self.sense_identity(sense), self.max_gloss_length) for sense in senses]
        if new := {key: sense for key, sense in zip(keys, senses, strict=True) if key not in self._kept_links}:
            self._kept_links.update(zip(new, self._links(list(new.values())), strict=True))
        return [self._kept_links[key] for key in keys]
