"""Loading the `evaluate` metric."""

from pathlib import Path
from typing import Any

METRIC_PATH = str(Path(__file__).with_name("wsd_metric.py"))


def load_metric(**options: Any) -> Any:
    """Return the scorer as an `evaluate` metric. The same as `evaluate.load(hf_wsd.METRIC_PATH)`."""
    import evaluate  # Slow to import, and only this function needs it.

    return evaluate.load(METRIC_PATH, **options)
