"""Joining the other processes that `accelerate launch` started."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from types import SimpleNamespace
from typing import Any

from ..devices import is_launched, usable_accelerator

# The first process to finish waits for the last, whose machine may be far slower.
_PATIENCE = timedelta(days=30)


@contextmanager
def processes(args: argparse.Namespace) -> Iterator[Any]:
    """Yield accelerate's state, and give `args` this process's device."""
    if not is_launched():  # accelerate's state is global, and a lone process has no need to set it.
        yield SimpleNamespace(process_index=0, num_processes=1, is_main_process=True, wait_for_everyone=lambda: None)
        return
    from accelerate import PartialState

    state = PartialState(cpu=args.device in ("cpu", "-1") or usable_accelerator() is None, timeout=_PATIENCE)
    args.device = str(state.device)
    yield state
    state.destroy_process_group()
