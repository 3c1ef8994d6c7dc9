"""The data loader that serves training examples."""

import functools
from typing import Any

from torch.utils.data import DataLoader, RandomSampler, SequentialSampler
from transformers import BatchFeature, TrainerCallback
from transformers.trainer_pt_utils import LengthGroupedSampler
from transformers.trainer_utils import seed_worker

from ..processing import WSDProcessor
from .arguments import WSDTrainingArguments
from .examples import Example


class Collator(TrainerCallback):
    """It is a callback too, so that it knows the epoch."""

    def __init__(self, processor: WSDProcessor) -> None:
        self.processor = processor
        self.epoch = 0

    def __call__(self, examples: list[Example]) -> BatchFeature:
        items = [item for example in examples for item in self.processor.for_epoch(example, self.epoch)]
        return self.processor.collate(items)

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.epoch = int(state.epoch or 0)


def example_loader(examples: Any, batch_size: int, collator: Collator, args: WSDTrainingArguments) -> DataLoader:
    sampler: Any = (SequentialSampler if args.train_sampling_strategy == "sequential" else RandomSampler)(examples)
    if args.train_sampling_strategy == "group_by_length":
        lengths = list(map(collator.processor.example_length, examples))
        sampler = LengthGroupedSampler(batch_size * args.gradient_accumulation_steps, lengths=lengths)
    names = ("num_workers", "pin_memory", "persistent_workers", "prefetch_factor", "drop_last")
    options = {name: getattr(args, f"dataloader_{name}") for name in (*names, "multiprocessing_context", "in_order")}
    seeding = functools.partial(seed_worker, num_workers=args.dataloader_num_workers, rank=args.process_index)
    return DataLoader(examples, batch_size, sampler=sampler, collate_fn=collator, worker_init_fn=seeding, **options)
