"""Pconan's perturbation (Fukumoto and Asakawa, Eq. 1 and 3)."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

# The direction's loss is multiplied by this, so that its gradient does not underflow in fp16.
_LOSS_SCALE = 1024.0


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
