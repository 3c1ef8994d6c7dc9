"""Choosing the one device that a model runs on."""

import os
from collections.abc import Mapping
from typing import Any

import torch

from .errors import WSDError

_SPLITTING = ("auto", "balanced", "balanced_low_0", "sequential")


def is_launched() -> bool:
    """Tell whether this is one of several processes that `accelerate launch` or `torchrun` started."""
    return int(os.environ.get("WORLD_SIZE", "1")) > 1


def has_joined_processes() -> bool:
    return torch.distributed.is_available() and torch.distributed.is_initialized()


def usable_accelerator() -> torch.device | None:
    """Return the kind of accelerator that this process can use, if any.

    Apple's cannot join processes up: on it, each launched process would take itself for the only one.
    """
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    return None if accelerator is not None and accelerator.type == "mps" and is_launched() else accelerator


def resolve_device(device: Any) -> torch.device:
    """Return the device that a name, a number or None stands for. As in `pipeline`, a number may find only the CPU."""
    if isinstance(device, str) and device.lstrip("-").isdigit():
        device = int(device)
    if device is None or isinstance(device, int):
        accelerator = usable_accelerator()
        if accelerator is None or (device or 0) < 0:
            return torch.device("cpu")
        device = accelerator if device is None else f"{accelerator.type}:{device}"
    try:
        return torch.empty(1, device=device).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise WSDError(f"The device {str(device)!r} is not available.") from error


def on_one_device(device_map: Any, max_memory: Any) -> Any:
    """Return a `device_map` that keeps a model whole. Its towers share layers and are cut apart as they run."""
    if isinstance(device_map, Mapping):
        if len(set(map(str, device_map.values()))) > 1 or "disk" in device_map.values():
            raise WSDError('A WSD model runs on one device, and this device_map splits it. Use "auto", or name one.')
    elif device_map in _SPLITTING:
        from accelerate.utils import get_max_memory

        room = get_max_memory(max_memory and dict(max_memory))
        accelerators = [device for device, size in room.items() if size and device not in ("cpu", "disk")]
        return {"": max(accelerators, key=room.__getitem__, default="cpu")}
    return device_map
