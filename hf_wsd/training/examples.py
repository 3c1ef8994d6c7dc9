"""From a corpus to training examples, and from examples to batches."""

import random
from collections.abc import Iterable
from typing import Any

from ..corpora.records import parse_records
from ..errors import WSDError
from ..processing.gold import align_with_gold
from ..processing.padding import length_batches
from ..processing.processing_disentangled import Item
from ..processing.windows import Ids
from .arguments import WSDTrainingArguments

#: Targets that are encoded together.
Example = list[Item]


def training_examples(corpus: Iterable[Any], processor: Any) -> list[Example]:
    """Return an example for each window. Targets with one sense, or with no gold, teach nothing."""
    examples: list[Example] = []
    for record in align_with_gold(parse_records(corpus), processor.resolver):
        useful = [
            resolved
            for resolved in (processor.resolver.resolve(record) if record.targets else ())
            if len(resolved.senses) > 1 and any(sense.key in resolved.target.gold for sense in resolved.senses)
        ]
        windows: dict[Ids, Example] = {}
        for item in processor.items(record.text, useful):
            windows.setdefault(item.placement.window, []).append(item)
        examples += windows.values()
    if not examples:
        raise WSDError(
            'There is nothing to train on: no target has two or more candidates and a "gold" one among them.'
        )
    return examples


def budgeted_batches(examples: list[Example], args: WSDTrainingArguments) -> list[Example]:
    """Join examples into batches within `max_batch_tokens` and `max_batch_glosses`.

    The batches are made once and shuffled each epoch, so that every epoch has the same number of steps.
    """
    examples = random.Random(args.seed if args.data_seed is None else args.data_seed).sample(examples, len(examples))
    if args.max_batch_tokens is None:
        size = args.per_device_train_batch_size
        groups = [examples[start : start + size] for start in range(0, len(examples), size)]
    else:
        windows = [example[0].placement.window for example in examples]
        groups = [[examples[row] for row in rows] for rows in length_batches(windows, args.max_batch_tokens)]
    batches: list[Example] = []
    for group in groups:
        batches.append([])
        glosses: set[str] = set()
        for item in (item for example in group for item in example):
            own = {sense.synset or sense.definition for sense in item.senses}
            if args.max_batch_glosses and glosses and len(glosses | own) > args.max_batch_glosses:
                batches.append([])
                glosses = set()
            batches[-1].append(item)
            glosses |= own
    return batches
