"""Measure `hf-wsd tag` as a process: its start-up time, and its time and peak memory as the input grows."""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
from measuring import seconds

from hf_wsd import load_corpus

SENTENCE = "She sat on the bank of the river."


def run(*words: object) -> tuple[float, float]:
    """Return the seconds and the gigabytes that a Python process takes. Memory is read every 50 ms."""
    peak = 0

    def watch() -> None:
        nonlocal peak
        process = psutil.Popen([sys.executable, *map(str, words)], stdout=subprocess.DEVNULL)
        while True:
            peak = max(peak, process.memory_info().rss)
            try:
                if process.wait(0.05):
                    sys.exit(f"This failed: {words}")
                return
            except psutil.TimeoutExpired:
                continue

    return seconds(watch), peak / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="a .data.xml file, whose sentences are drawn at random to make the inputs")
    parser.add_argument("--megabytes", type=float, nargs="*", default=[1, 10])
    parser.add_argument("--model", default="default")
    args = parser.parse_args()

    tag = ("-m", "hf_wsd", "tag", "--model", args.model)
    run(*tag, SENTENCE)
    pairs = [(run("-c", "from transformers import BertModel, pipeline")[0], run(*tag, SENTENCE)[0]) for _ in range(5)]
    importing, tagging = (round(statistics.median(times), 1) for times in zip(*pairs, strict=True))
    print(json.dumps({"import_seconds": importing, "tag_seconds": tagging, "ratio": round(tagging / importing, 2)}))

    sentences, rng = list(load_corpus(args.data, max_words=0)["text"]), random.Random(0)
    mean_size = statistics.mean(map(len, sentences)) + 1
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "input.txt")
        options = ("--input", source, "--output", Path(folder, "output.jsonl"), "--lines")
        if args.megabytes:
            source.write_text("\n".join(sentences), encoding="utf-8")
            run(*tag, *options)  # Fills the gloss cache.
        for megabytes in args.megabytes:
            # Two sentences to a line, so that few lines recur: those would be encoded only once.
            lines = (" ".join(rng.sample(sentences, 2)) for _ in range(round(megabytes * 1e6 / mean_size / 2)))
            source.write_text("\n".join(lines), encoding="utf-8")
            time, memory = run(*tag, *options)
            print(json.dumps({"megabytes": megabytes, "seconds": round(time), "peak_gb": round(memory, 2)}), flush=True)


if __name__ == "__main__":
    main()
