"""Pconan's loss and its perturbation (Fukumoto and Asakawa, Eq. 1 to 3)."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..losses import LossTerms, gold_cross_entropy

# The direction's loss is multiplied by this, so that its gradient does not underflow in fp16.
_LOSS_SCALE = 1024.0


class Perturbation(NamedTuple):
    """α, ε, the deviation of r0, and whether to use the symmetric KL, as the authors' code does."""

    weight: float
    epsilon: float
    noise: float
    symmetric: bool


def loss_terms(
    logits: Tensor,
    labels: Tensor,
    logits_with: Callable[[Tensor], Tensor],
    shape: tuple[int, ...],
    settings: Perturbation,
) -> LossTerms:
    """Return Eq. 3: cross-entropy + α KL(p(· | X) ‖ p(· | X, r)), where r = r0 + ε g/‖g‖ for each token (Eq. 1).

    It costs two more passes than the cross-entropy alone, or one where ε is 0.

    Args:
        logits, labels: `[T, C]`, from the clean pass.
        logits_with: Runs the model again with a perturbation of this `shape`, `[B, L, e]`.
    """
    terms = {"cross_entropy": (gold_cross_entropy(logits, labels), 1.0)}  # Eq. 2
    if not settings.weight:
        return terms
    labelled = labels.bool().any(1)

    def divergence(clean: Tensor, r: Tensor) -> Tensor:
        return kl_divergence(clean, logits_with(r), settings.symmetric)[labelled].sum() / labelled.sum().clamp(min=1)

    def loss_to_raise(r: Tensor) -> Tensor:
        return divergence(logits.detach(), r) if settings.symmetric else gold_cross_entropy(logits_with(r), labels)

    r = initial_noise(shape, settings.noise, logits.device)
    if settings.epsilon:
        r = r + adversarial_step(loss_to_raise, r, settings.epsilon)
    return terms | {"perturbation": (divergence(logits if settings.symmetric else logits.detach(), r), settings.weight)}


def kl_divergence(logits: Tensor, other: Tensor, symmetric: bool) -> Tensor:
    """Return KL(softmax(logits) ‖ softmax(other)) for each row `[T]`, plus the reverse if `symmetric`."""
    log_p, log_q = logits.log_softmax(1), other.log_softmax(1)
    weights = log_p.exp() - log_q.exp() if symmetric else log_p.exp()
    return (weights * (log_p - log_q)).sum(1)


def initial_noise(shape: tuple[int, ...], deviation: float, device: torch.device) -> Tensor:
    """Return r0: Gaussian noise in fp32, clipped at two deviations."""
    return torch.randn(shape, device=device, dtype=torch.float32).clamp_(-2, 2).mul_(deviation)


def adversarial_step(loss_at: Callable[[Tensor], Tensor], noise: Tensor, epsilon: float) -> Tensor:
    """Return ε g/‖g‖ for each token `[B, L, e]`, where g is the gradient of `loss_at` at `noise`.

    No parameter gets a gradient from this. A token that the loss does not depend on gets no step.
    """
    noise = noise.detach().requires_grad_()
    (gradient,) = torch.autograd.grad(_LOSS_SCALE * loss_at(noise), noise)
    gradient = gradient.nan_to_num(0, 0, 0)  # An overflow in fp16 costs this one step its direction.
    largest = gradient.abs().amax(-1, keepdim=True).clamp(min=torch.finfo(gradient.dtype).tiny)
    return epsilon * nn.functional.normalize(gradient / largest, dim=-1)  # A tiny g would square to 0.


class RandomState:
    """The state of a device's generator, from which a later pass can draw the same dropout masks."""

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.state = self._get()

    @contextmanager
    def replayed(self) -> Iterator[None]:
        present = self._get()
        self._set(self.state)
        try:
            yield
        finally:
            self._set(present)

    def _get(self) -> Tensor:
        if self.device.type == "cpu":
            return torch.get_rng_state()
        return torch.get_device_module(self.device).get_rng_state(self.device)

    def _set(self, state: Tensor) -> None:
        if self.device.type == "cpu":
            torch.set_rng_state(state)
        else:
            torch.get_device_module(self.device).set_rng_state(state, self.device)
