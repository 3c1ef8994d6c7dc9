"""What transformers and its `Trainer` expect of a model's `forward`."""

import functools
from collections.abc import Callable
from typing import Any

from accelerate.state import GradientState
from transformers import PreTrainedModel

from ..devices import has_joined_processes


def stock_forward(forward: Callable[..., Any]) -> Callable[..., Any]:
    """Have a `forward` follow transformers' conventions: output flags that default to the config's, and tuples."""

    @functools.wraps(forward)
    def following(model: PreTrainedModel, *args: Any, **kwargs: Any) -> Any:
        for name in ("output_hidden_states", "output_attentions", "return_dict"):
            if kwargs.get(name) is None:
                kwargs[name] = getattr(model.config, name)
        if not model.training:
            _keep_every_row()
        output = forward(model, *args, **kwargs)
        return output if kwargs["return_dict"] else output.to_tuple()

    return following


def _keep_every_row() -> None:
    """Stop the stock `Trainer.predict` from cutting its last batch's rows, which are targets, to its number of records.

    accelerate cuts them to drop the records that it repeated to fill every process, and a lone process repeats none.
    """
    if not has_joined_processes():
        loader = getattr(GradientState(), "active_dataloader", None)
        if loader is not None:
            loader.remainder = 0
