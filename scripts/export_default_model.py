"""Make a finished `hf-wsd train` run the package's default model."""

import argparse
import json
from pathlib import Path

from hf_wsd.pretrained.assembly import SHIPPED
from hf_wsd.pretrained.export import export_difference
from hf_wsd.training.running import RECIPE_FILE

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="the run's output_dir")
    parser.add_argument("--output", type=Path, default=SHIPPED)
    args = parser.parse_args()
    export_difference(args.run, json.loads((args.run / RECIPE_FILE).read_text(encoding="utf-8")), args.output)
