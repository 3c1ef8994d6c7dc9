"""Views of a module: the same weights behind another structure.

A view runs part of a stock encoder, or runs it without its adapters, through the encoder's own `forward`. The original
is never touched, so views are safe in threads and inside a training graph.

This is the only file that uses `nn.Module`'s private table of submodules. The public way to the same end, a deep copy
that shares the weights, takes longer than a short text's whole pass.
"""

import copy
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from torch import Tensor, nn
from transformers import PreTrainedModel

from .backbones import LAYERS, MLP, layers_of

M = TypeVar("M", bound=nn.Module)


def unwrapped(module: M) -> M:
    """Take off the wrappers of `torch.compile` and peft. The adapters stay, since peft puts them inside the model."""
    module = vars(module)["_modules"].get("_orig_mod", module)
    return unwrapped(module.get_base_model()) if hasattr(type(module), "get_base_model") else module  # type: ignore[operator]


def _shallow_copy(module: M) -> M:
    module = unwrapped(module)  # A compiled module passes every assignment on to the original.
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


def eval_view(module: M, swap: Callable[[nn.Module], nn.Module | None] = lambda _: None) -> M:
    """Return a view in eval mode, in which each submodule is replaced by what `swap` gives, if anything."""
    view = _shallow_copy(module)
    view.training = False
    for name, child in unwrapped(module).named_children():
        swapped = swap(unwrapped(child))
        view._modules[name] = eval_view(child, swap) if swapped is None else swapped
    return view


def lower_layers(encoder: PreTrainedModel, depth: int) -> PreTrainedModel:
    """Return an encoder that stops after `depth` layers."""
    cuts: dict[str, nn.Module] = {LAYERS[encoder.config.model_type]: layers_of(encoder)[:depth]}
    if hasattr(encoder, "final_norm"):
        cuts["final_norm"] = nn.Identity()
    return with_submodules(encoder, cuts)


def upper_layers(encoder: PreTrainedModel, depth: int, states: Tensor) -> PreTrainedModel:
    """Return an encoder that goes on from `states`, the output of its lowest `depth` layers."""
    layers = layers_of(encoder)[depth:]
    return with_submodules(encoder, {"embeddings": _Constant(states), LAYERS[encoder.config.model_type]: layers})


def skipping_last_mlp(encoder: PreTrainedModel, wanted: Tensor) -> PreTrainedModel:
    """Return an encoder whose output is right only at the tokens that are `wanted` `[B, L]`, which saves time."""
    last = f"{LAYERS[encoder.config.model_type]}.{len(layers_of(encoder)) - 1}"
    children = encoder.get_submodule(last).named_children()
    return with_submodules(
        encoder, {f"{last}.{name}": _AtSomeTokens(child, wanted) for name, child in children if name in MLP}
    )


class _Constant(nn.Module):
    def __init__(self, value: Tensor) -> None:
        super().__init__()
        self.value = value

    def forward(self, *args: Any, **kwargs: Any) -> Tensor:
        return self.value


class _AtSomeTokens(nn.Module):
    """Runs a module that treats each token by itself on those that are `wanted`. The others get zeros."""

    def __init__(self, inner: nn.Module, wanted: Tensor) -> None:
        super().__init__()
        self.inner = inner
        self.wanted = wanted

    def forward(self, *inputs: Tensor) -> Tensor:
        some = self.inner(*(tensor[self.wanted] for tensor in inputs))
        return some.new_zeros(*self.wanted.shape, some.shape[-1]).index_put_((self.wanted,), some)
