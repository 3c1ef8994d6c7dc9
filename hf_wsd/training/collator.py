"""From training examples to a batch."""

from typing import Any

from transformers import TrainerCallback

from .examples import Example
from .frozen import FrozenOutputs


class Collator(TrainerCallback):
    """It is a callback too, so that it knows the epoch."""

    def __init__(self, processor: Any, frozen: FrozenOutputs) -> None:
        self.processor = processor
        self.frozen = frozen
        self.epoch = 0

    def __call__(self, examples: list[Example]) -> Any:
        items = [item for example in examples for item in self.processor.for_epoch(example, self.epoch)]
        return self.frozen.add_to(self.processor.collate(items))

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.epoch = int(state.epoch or 0)
