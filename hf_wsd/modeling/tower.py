"""One side of the bi-encoder: an encoder, cut into a frozen lower part and a tuned upper part."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from .adapters import is_adapted, without_adapters
from .backbones import LAYERS, MLP, layers_of, showing_attention
from .views import eval_view, with_submodules


@dataclass(frozen=True)
class FrozenPart:
    """An argument of a model's `forward` that training cannot change, so it need be computed only once.

    Attributes:
        name: The argument that takes the result.
        inputs: The prefix of the `input_ids` and `attention_mask` arguments that it is computed from.
        module: The weights that it depends on.
        encode: Maps ids and mask `[B, L]` to `[B, L, n]` or `[B, n]`.
        variant: Any setting, weights aside, that changes the result.
        gather: Makes the argument from a batch's results and the batch. By default the results are joined.
    """

    name: str
    inputs: str
    module: nn.Module
    encode: Callable[[Tensor, Tensor], Tensor]
    variant: str
    gather: Callable[[list[Tensor], Mapping[str, Tensor]], Tensor] | None = None


class _Given(nn.Module):
    """Stands in for the embeddings, and hands the upper layers the lower layers' output."""

    def __init__(self, states: Tensor) -> None:
        super().__init__()
        self.states = states

    def forward(self, *args: Any, **kwargs: Any) -> Tensor:
        return self.states


class _AtSomeTokens(nn.Module):
    """Runs a module that treats each token by itself on those that are `wanted` `[B, L]`. The others get zeros."""

    def __init__(self, inner: nn.Module, wanted: Tensor) -> None:
        super().__init__()
        self.inner = inner
        self.wanted = wanted

    def forward(self, *inputs: Tensor) -> Tensor:
        some = self.inner(*(own[self.wanted] for own in inputs))
        return some.new_zeros(*self.wanted.shape, some.shape[-1]).index_put_((self.wanted,), some)


@dataclass(frozen=True)
class Tower:
    """Runs an encoder as one side's settings say. It owns no weights: two towers may share an encoder."""

    encoder: PreTrainedModel
    tuning: str
    frozen_layers: int
    frozen_dropout: float

    @property
    def has_frozen_part(self) -> bool:
        return self.tuning == "frozen" or self.frozen_layers > 0

    @property
    def is_fixed(self) -> bool:
        """Training changes nothing on this side: it is frozen, or its tuned weights take no gradient for now."""
        return not any(weight.requires_grad for weight in self.tuned_parameters())

    def tuned_parameters(self) -> list[nn.Parameter]:
        if self.tuning == "frozen":
            return []
        if self.tuning == "adapters":
            return [weight for name, weight in self.encoder.named_parameters() if ".lora_" in name]
        frozen = set(self.frozen_module().parameters()) if self.has_frozen_part else set()
        return [weight for weight in self.encoder.parameters() if weight not in frozen]

    def frozen_module(self) -> PreTrainedModel:
        """Return the frozen part as an encoder of its own, with no dropout and no adapters."""
        module = self.encoder
        if self.tuning != "frozen":
            cuts: dict[str, nn.Module] = {self._layers_path: layers_of(module)[: self.frozen_layers]}
            if hasattr(module, "final_norm"):
                cuts["final_norm"] = nn.Identity()
            module = with_submodules(module, cuts)
        return eval_view(module, lambda child: without_adapters(child) if hasattr(child, "base_layer") else None)

    def whole_module(self) -> PreTrainedModel:
        """Return the encoder that this side amounts to at prediction time."""
        return self.frozen_module() if self.tuning == "frozen" else self.encoder

    def inspect(self, input_ids: Tensor, attention_mask: Tensor, hidden_states: bool, attentions: bool) -> Any:
        """Return the stock encoder's whole output, with none of the short cuts that a call takes."""
        # transformers hooks into a module's layers when it is first asked, and a view would do so on every call.
        is_view = self.tuning == "frozen" and any(map(is_adapted, self.encoder.modules()))
        module = copy.deepcopy(self.frozen_module()) if is_view else self.encoder
        with showing_attention(module, attentions):
            return module(input_ids, attention_mask, output_hidden_states=hidden_states, output_attentions=attentions)

    @torch.no_grad()
    def frozen_states(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        """Map ids `[B, L]` to the output of the frozen part, `[B, L, n]`."""
        return self.frozen_module()(input_ids=input_ids, attention_mask=attention_mask)[0]

    def __call__(
        self, input_ids: Tensor, attention_mask: Tensor, states: Tensor | None = None, wanted: Tensor | None = None
    ) -> Tensor:
        """Map ids `[B, L]` to token vectors `[B, L, n]`.

        Args:
            states: `frozen_states`, if it is known.
            wanted: `[B, L]`: only these tokens' vectors need be right, so prediction spares the rest its last MLP.
        """
        module = self.encoder
        if self.tuning == "frozen":
            return self.frozen_states(input_ids, attention_mask) if states is None else states
        if self.has_frozen_part and (module.training or states is not None):
            if states is None:
                states = self.frozen_states(input_ids, attention_mask)
            states = nn.functional.dropout(states.to(module.dtype), self.frozen_dropout, module.training)
            if module.is_activation_checkpointing:
                states = states.detach().requires_grad_()  # Or reentrant checkpointing gives no gradients.
            upper = layers_of(module)[self.frozen_layers :]
            module = with_submodules(module, {"embeddings": _Given(states), self._layers_path: upper})
        if wanted is not None and not module.training:
            last = f"{self._layers_path}.{len(layers_of(module)) - 1}"
            parts = {f"{last}.{name}": own for name, own in module.get_submodule(last).named_children() if name in MLP}
            module = with_submodules(module, {path: _AtSomeTokens(own, wanted) for path, own in parts.items()})
        return module(input_ids=input_ids, attention_mask=attention_mask)[0]

    @property
    def _layers_path(self) -> str:
        return LAYERS[self.encoder.config.model_type]
