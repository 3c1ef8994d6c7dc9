"""Run the GPU's tests, and then time tagging and training on it. Without a GPU this does nothing."""

import argparse
import subprocess
import sys
from pathlib import Path

import torch

ROOT = Path(__file__).parents[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a .data.xml file, such as ALL.data.xml")
    args = parser.parse_args()
    if not torch.accelerator.is_available():
        print("There is no GPU, so nothing was run.")
        return
    for words in (
        ("-m", "pytest", "tests/modeling", "tests/inference", "tests/training"),  # They take a GPU if there is one.
        ("benchmarks/comparison.py", str(args.data.resolve())),
        ("benchmarks/training.py", "semcor-adapters"),
        ("benchmarks/training.py", "pconan-small"),
    ):
        subprocess.run([sys.executable, *words], cwd=ROOT, check=True)


if __name__ == "__main__":
    main()
