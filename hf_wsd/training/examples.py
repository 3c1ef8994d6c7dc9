"""From a corpus to training examples, and from examples to batches."""

import random
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from typing import Any

from ..corpora.records import parse_records
from ..errors import WSDError
from ..padding import length_batches
from ..processing.base import WSDProcessor
from ..processing.glosses import is_taken_from
from ..targets.gold import align_with_gold
from ..targets.resolver import ResolvedTarget
from .arguments import WSDTrainingArguments

#: A processor's items that are encoded together.
Example = list[Any]


def _rng(args: WSDTrainingArguments) -> random.Random:
    return random.Random(args.seed if args.data_seed is None else args.data_seed)


def training_examples(corpus: Iterable[Any], processor: WSDProcessor, args: WSDTrainingArguments) -> list[Example]:
    """Return all the examples. Whatever sets their lengths is drawn once, so that batches can be planned."""
    rng = _rng(args)
    examples = [
        example
        for record in align_with_gold(parse_records(corpus), processor.resolver)
        if record.targets
        for example in processor.training_examples(
            record.text,
            [_without_own_example(record.text, target) for target in processor.resolver.resolve(record)],
            rng,
        )
    ]
    if args.max_examples_per_lemma is not None:
        examples = _capped(examples, args.max_examples_per_lemma, _lemma, rng)
    if args.max_examples_per_sense is not None:
        examples = _capped(examples, args.max_examples_per_sense, lambda item: item.gold[0], rng)
    if not examples:
        raise WSDError(
            'There is nothing to train on: no target has two or more candidates and a "gold" one among them.'
        )
    return examples


def _without_own_example(text: str, target: ResolvedTarget) -> ResolvedTarget:
    """Keep the text out of the examples that it is scored against.

    Where it is itself an example, no candidate has examples or a count: taking away just that one would mark the gold
    sense, and examples are not written by frequency.
    """
    if any(text in sense.examples for sense in target.senses):
        return replace(target, senses=tuple(replace(sense, examples=(), count=None) for sense in target.senses))
    senses = []
    for sense in target.senses:
        kept = tuple(example for example in sense.examples if not is_taken_from(example, text))
        senses.append(sense if kept == sense.examples else replace(sense, examples=kept))
    return replace(target, senses=tuple(senses))


def _lemma(item: Any) -> Hashable:
    return item.senses[0].lemma, item.senses[0].pos


def _capped(examples: list[Example], most: int, group: Callable[[Any], Hashable], rng: random.Random) -> list[Example]:
    """Take examples at random, leaving out those whose items' groups all have `most` already."""
    seen: Counter[Hashable] = Counter()
    kept = []
    for example in rng.sample(examples, len(examples)):
        groups = set(map(group, example))
        if any(seen[key] < most for key in groups):
            seen.update(groups)
            kept.append(example)
    return kept


def lemma_batches(examples: list[Example], args: WSDTrainingArguments) -> list[Example]:
    """Return batches made of groups of a few targets of one lemma. A group shares its senses, which saves time.

    Targets whose candidates have lost their counts and examples are batched apart from the rest. Together, each kind
    would have the other's senses as negatives, and could tell them by what they lack.
    """
    rng, items = _rng(args), [item for example in examples for item in example]
    kinds: dict[bool, dict[Hashable, list[Any]]] = {}
    for item in rng.sample(items, len(items)):
        kinds.setdefault(item.senses[0].count is None, {}).setdefault(_lemma(item), []).append(item)
    batches = []
    for by_lemma in kinds.values():
        groups = [group for of_lemma in by_lemma.values() for group in _cut(of_lemma, args.targets_of_a_lemma or 1)]
        rng.shuffle(groups)
        batches += [[item for group in cut for item in group] for cut in _cut(groups, args.per_device_train_batch_size)]
    return batches


def _cut(items: list[Any], size: int) -> list[list[Any]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def budgeted_batches(examples: list[Example], processor: WSDProcessor, args: WSDTrainingArguments) -> list[Example]:
    """Join examples into batches within `max_batch_tokens` and `max_batch_glosses`.

    The batches are made once and shuffled each epoch, so that every epoch has the same number of steps.
    """
    examples = _rng(args).sample(examples, len(examples))
    if args.max_batch_tokens is None:
        groups = _cut(examples, args.per_device_train_batch_size)
    else:
        lengths = [processor.example_length(example) for example in examples]
        groups = [[examples[row] for row in rows] for rows in length_batches(lengths, args.max_batch_tokens)]
    batches: list[Example] = []
    for group in groups:
        batches.append([])
        glosses: set[str] = set()
        for item in (item for example in group for item in example):
            item_glosses = {sense.synset or sense.definition for sense in item.senses}
            if args.max_batch_glosses and glosses and len(glosses | item_glosses) > args.max_batch_glosses:
                batches.append([])
                glosses = set()
            batches[-1].append(item)
            glosses |= item_glosses
    return batches
