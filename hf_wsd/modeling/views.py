"""Views of a module: the same weights behind another structure.

A view runs part of a stock encoder, or runs it without its adapters, through the encoder's own
`forward`. The original is never touched, so views are safe in threads and inside a training graph.
"""

import copy
from collections.abc import Callable, Mapping
from typing import TypeVar

from torch import nn

M = TypeVar("M", bound=nn.Module)


def uncompiled(module: M) -> M:
    """Take off `torch.compile`'s wrapper, which passes every assignment on to the module inside it."""
    return vars(module)["_modules"].get("_orig_mod", module)


def _shallow_copy(module: M) -> M:
    module = uncompiled(module)
    clone = copy.copy(module)
    clone._modules = dict(module._modules)
    vars(clone).pop("forward", None)  # A patched `forward` is bound to the original.
    return clone


def with_submodules(module: M, replacements: Mapping[str, nn.Module]) -> M:
    """Return a view in which the submodule at each dotted path is another."""
    view = _shallow_copy(module)
    for path, replacement in replacements.items():
        name, _, rest = path.partition(".")
        view._modules[name] = with_submodules(view.get_submodule(name), {rest: replacement}) if rest else replacement
    return view


def eval_view(module: M, swap: Callable[[nn.Module], nn.Module | None]) -> M:
    """Return a view in eval mode, in which each submodule is replaced by what `swap` gives, if anything."""
    view = _shallow_copy(module)
    view.training = False
    for name, child in uncompiled(module).named_children():
        swapped = swap(uncompiled(child))
        view._modules[name] = eval_view(child, swap) if swapped is None else swapped
    return view
