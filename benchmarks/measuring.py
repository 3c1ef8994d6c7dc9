"""What the benchmarks share."""

import os
import platform
import resource
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any

import torch
import transformers
from torch import Tensor

from hf_wsd.corpora import Record
from hf_wsd.inference import Predictor
from hf_wsd.padding import batch_tokens, length_batches, pad_ids


def peak_memory_gb(who: int = resource.RUSAGE_SELF) -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return round(resource.getrusage(who).ru_maxrss * unit / 1e9, 2)


def hardware(device: torch.device) -> dict[str, Any]:
    return {
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else str(device),
        "processor": torch.cpu.get_capabilities().get("cpu_name") or platform.machine(),
        "cores": os.cpu_count(),
        "threads": torch.get_num_threads(),
        "torch": torch.__version__,
        "transformers": transformers.__version__,
    }


def seconds(work: Callable[[], object]) -> float:
    """Time `work`, and whatever it leaves running on a GPU."""
    started = time.perf_counter()
    work()
    if torch.accelerator.is_available():
        torch.accelerator.synchronize()
    return time.perf_counter() - started


def context_batches(predictor: Predictor, records: Iterable[Record]) -> list[tuple[Tensor, Tensor]]:
    """Return ids and masks of the windows that a bi-encoder needs for the records, all sorted by length at once."""
    processor: Any = predictor.processor
    device, records = predictor.model.device, list(records)
    passages = (
        (record.text, [option.reading.resolved for options in choices for option in options])
        for record, choices in zip(records, predictor.choices(records), strict=True)
    )
    windows = list(
        {
            item.placement.window: None
            for text, targets in passages
            for item in processor.items(text, [target for target in targets if target.needs_scores])
        }
    )
    groups = length_batches([len(window) for window in windows], batch_tokens(device))
    padded = (pad_ids([windows[row] for row in rows], processor.tokenizer.pad_token_id) for rows in groups)
    return [(ids.to(device), mask.to(device)) for ids, mask in padded]
