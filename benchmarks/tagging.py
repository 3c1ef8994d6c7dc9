"""Measure tagging speed and peak memory, with the gloss cache empty and then full."""

import argparse
import json
import os
import statistics
import time
from typing import Any

from measuring import hardware, peak_memory_gb

from hf_wsd.cli.model_options import add_model_options, load_pipeline
from hf_wsd.evaluation import build_report, load_test_sets, predict_instances
from hf_wsd.runtime.precision import resolve_precision


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="a .data.xml or JSON Lines file with gold senses")
    parser.add_argument("--repeats", type=int, default=3, help="warm runs, of which the median is given")
    parser.add_argument("--disk-cache", action="store_true", help="let the first run use the gloss vectors on disk")
    add_model_options(parser)
    args = parser.parse_args()

    (corpus,) = load_test_sets([args.data]).values()
    records = corpus.to_list()
    if not args.disk_cache:
        os.environ["HF_WSD_GLOSS_CACHE"] = "off"
    wsd = load_pipeline(args)

    def targets_per_second() -> float:
        started = time.perf_counter()
        return round(sum(map(len, wsd(records))) / (time.perf_counter() - started), 1)

    cold = targets_per_second()
    warm = [targets_per_second() for _ in range(args.repeats)]
    results: dict[str, Any] = hardware(wsd.device) | {
        "precision": resolve_precision(args.precision, wsd.model),
        "first_run_targets_per_second": cold,
        "warm_targets_per_second": statistics.median(warm),
        "warm_runs": warm,
        "f1": build_report(predict_instances(wsd.predictor, corpus))["f1"],
        "peak_memory_gb": peak_memory_gb(),
    }
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
