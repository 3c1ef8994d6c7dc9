"""Records to Pconan's tensors."""

import random
from array import array
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from transformers import BatchFeature, PreTrainedTokenizerBase

from ...inventory import Sense, SenseInventory
from ...modeling.backbones import HUB_OPTIONS, load_backbone_config
from ...modeling.pconan.constrained_encoder import check_constrainable, takes_relative_positions
from ...targets.finder import TargetFinder
from ...targets.resolver import ResolvedTarget
from ..base import WSDProcessor
from ..glosses import gloss_text, usable_example
from ..windows import locate, subwords
from . import constraints
from .batches import PconanItem, batch_tensors
from .decoding_plan import Step, plan_decoding
from .sequences import ContextDefinition, Gloss, Layout, Span, SpecialIds, fit, window_around
from .settings import check_settings

# An example is refused if it stands within this many characters of the target, which is more than a context holds.
_NEARBY = 4000


class Passage(NamedTuple):
    """A record in subwords. `spans` and `steps` have an entry for each target."""

    text: str
    ids: Sequence[int]
    targets: Sequence[ResolvedTarget]
    spans: list[Span]
    steps: list[Step]


class PconanProcessor(WSDProcessor):
    """Builds each target's sequence, mask and positions. It is also the data collator.

    `docs/pconan.md` explains each setting. By default it takes WordNet 3.0 and the package's target finder.
    """

    def __init__(
        self,
        tokenizer: PreTrainedTokenizerBase,
        inventory: SenseInventory | None = None,
        target_finder: TargetFinder | None = None,
        positions: str = "restarted",
        mask_rules: str = constraints.RULES,
        max_length: int | None = None,
        max_context_length: int = 96,
        max_gloss_length: int = 48,
        max_example_length: int = 24,
        gloss_synonyms: int = 0,
        gloss_hypernyms: int = 0,
        max_context_definitions: int = 9,
        max_rounds: int | None = None,
        context_definition_dropout: float = 0.2,
        max_training_candidates: int | None = None,
    ) -> None:
        super().__init__(tokenizer, inventory, target_finder)
        self.positions = positions
        self.mask_rules = mask_rules
        self.max_length = max_length
        self.max_context_length = max_context_length
        self.max_gloss_length = max_gloss_length
        self.max_example_length = max_example_length
        self.gloss_synonyms = gloss_synonyms
        self.gloss_hypernyms = gloss_hypernyms
        self.max_context_definitions = max_context_definitions
        self.max_rounds = max_rounds
        self.context_definition_dropout = context_definition_dropout
        self.max_training_candidates = max_training_candidates
        check_settings(self.to_dict(), self._length_limit, tokenizer.model_max_length)
        quote, self._colon = (ids[-1] for ids in subwords(tokenizer, ['a "', "a :"])["input_ids"])
        cls = tokenizer.cls_token_id
        self._special = SpecialIds(cls, tokenizer.sep_token_id, tokenizer.pad_token_id, quote, marker=cls)

    @classmethod
    def from_encoder_pretrained(cls, name: str | Path, **settings: Any) -> Self:
        """Start a new processor. Positions are by default `relative` for DeBERTa, and `restarted` for the rest."""
        hub_options = {option: settings[option] for option in HUB_OPTIONS if option in settings}
        if takes_relative_positions(load_backbone_config(name, check_constrainable, hub_options)):
            settings.setdefault("positions", "relative")
        return super().from_encoder_pretrained(name, **settings)

    def __call__(self, records: Any, return_tensors: str = "pt", training: bool = False) -> BatchFeature:  # type: ignore[override]
        """Return the arguments of the model's `forward` for one record or several.

        Row i of the model's `logits` is the i-th target, counting through the records, and column j is its j-th
        candidate. Context definitions are those of one-sense words, so gold senses reach `labels` alone.

        Args:
            training: Give neighbours' gold definitions (teacher forcing), and shuffle the candidates.
        """
        rng = random.Random(random.getrandbits(64)) if training else None
        items = []
        passages, labelled = self._resolved(records, return_tensors)
        for text, targets in passages:
            passage = self.passage(text, targets)
            decided = self._gold_senses(passage) if training else self.sole_senses(passage)
            items += [self.item(passage, index, decided, rng) for index in range(len(targets))]
        return self.collate(items, labelled)

    def training_examples(
        self, text: str, targets: Sequence[ResolvedTarget], rng: random.Random
    ) -> list[list[PconanItem]]:
        passage = self.passage(text, targets)
        gold = self._gold_senses(passage)
        return [[self.item(passage, index, gold, rng)] for index, target in enumerate(targets) if target.is_trainable]

    def for_epoch(self, example: Sequence[PconanItem], epoch: int) -> list[PconanItem]:
        """Shuffle the candidates anew, or a model would learn where each example's gold sense stands."""

        def shuffled(layout: Layout) -> Layout:
            rng = random.Random(str((epoch, layout.target, [gloss.column for gloss in layout.glosses])))
            return replace(layout, glosses=tuple(rng.sample(layout.glosses, len(layout.glosses))))

        return [item._replace(layouts=list(map(shuffled, item.layouts))) for item in example]

    def example_length(self, example: Sequence[PconanItem]) -> int:
        return sum(len(item.layouts) * max(map(len, item.layouts)) for item in example)

    def passage(self, text: str, targets: Sequence[ResolvedTarget]) -> Passage:
        size = self.max_context_length
        ids, spans = locate(self.tokenizer, text, [(item.target.start, item.target.end) for item in targets], size)
        windows = [window_around(span, len(ids), size) for span in spans]
        counts = [len(target.senses) for target in targets]
        steps = plan_decoding(spans, windows, counts, self.max_context_definitions, self.max_rounds)
        return Passage(text, array("i", ids), targets, spans, steps)

    @staticmethod
    def sole_senses(passage: Passage) -> dict[int, Sense]:
        """Return what is decided before any pass."""
        return {index: target.senses[0] for index, target in enumerate(passage.targets) if len(target.senses) == 1}

    def item(
        self, passage: Passage, index: int, decided: Mapping[int, Sense], rng: random.Random | None = None
    ) -> PconanItem:
        """Lay out one target, given the senses `decided` for others. With `rng`, as for training."""
        target, span = passage.targets[index], passage.spans[index]
        senses, gold = target.senses, target.target.gold
        columns = list(range(len(senses)))
        seen = [other for other in passage.steps[index].neighbours if other in decided]
        if rng is not None:
            seen = [other for other in seen if rng.random() >= self.context_definition_dropout]
            right = [column for column in columns if senses[column].key in gold]
            wrong = [column for column in columns if column not in right]
            room = max(1, (self.max_training_candidates or len(senses)) - len(right))
            columns = right + rng.sample(wrong, min(room, len(wrong)))
            rng.shuffle(columns)  # The inventory's order gives away the commonest sense.
        shown = [senses[column] for column in columns]
        definitions = self._definitions([*shown, *(decided[other] for other in seen)])
        nearby = passage.text[max(0, target.target.start - _NEARBY) : target.target.end + _NEARBY]
        examples = self._cached_subwords([usable_example(sense, nearby) for sense in shown])
        layout = Layout(
            passage.ids,
            window_around(span, len(passage.ids), self.max_context_length),
            span,
            tuple(map(Gloss, columns, definitions, (example[: self.max_example_length] for example in examples))),
            tuple(map(ContextDefinition, (passage.spans[other] for other in seen), definitions[len(shown) :])),
        )
        return PconanItem(fit(layout, self._length_limit), senses, gold)

    def collate(self, items: Sequence[PconanItem], labelled: bool = False) -> BatchFeature:
        # `[CLS]` sums up all that it reads, and sequential positions barely tell it which gloss is its own.
        special = self._special._replace(marker=self._colon) if self.positions == "sequential" else self._special
        return BatchFeature(
            batch_tensors(items, special, self.positions, self.mask_rules) | self._labels(items, labelled)
        )

    def _gold_senses(self, passage: Passage) -> dict[int, Sense]:
        return self.sole_senses(passage) | {
            index: sense
            for index, target in enumerate(passage.targets)
            for sense in reversed(target.senses)
            if sense.key in target.target.gold
        }

    def _definitions(self, senses: Sequence[Sense]) -> list[Sequence[int]]:
        texts = [gloss_text(sense, self.gloss_synonyms, self.gloss_hypernyms, examples=0) for sense in senses]
        return [ids[: self.max_gloss_length] for ids in self._cached_subwords(texts)]

    @property
    def _length_limit(self) -> int:
        if self.max_length is not None:
            return self.max_length
        return 2048 if self.positions == "restarted" else min(512, self.tokenizer.model_max_length)
