"""Draw the attention mask and the relative positions that Pconan builds for one target. Needs matplotlib."""

import argparse

from matplotlib.figure import Figure
from transformers import AutoTokenizer

from hf_wsd import PconanProcessor
from hf_wsd.modeling.pconan.roles import Role

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--tokenizer", default="google-bert/bert-base-uncased")
parser.add_argument("--output", default="docs/pconan-constraints.png")
args = parser.parse_args()

tokenizer = AutoTokenizer.from_pretrained(args.tokenizer)
processor = PconanProcessor(tokenizer, positions="relative", max_gloss_length=4, max_example_length=4)
bank = {"start": 4, "end": 8, "candidates": ["bank%1:17:01::", "bank%1:14:00::"]}
batch = processor({"text": "the bank of a river", "targets": [bank, {"start": 14, "end": 19}]})

roles = batch["roles"][0].tolist()
markers = {Role.OPEN: "<d>", Role.CLOSE: "</d>"}
labels = [
    "<def>" if token == tokenizer.cls_token and role != Role.SPECIAL else markers.get(role, token)
    for token, role in zip(tokenizer.convert_ids_to_tokens(batch["input_ids"][0]), roles, strict=True)
]
colours = {Role.DEFINITION: "#0b5cad", Role.EXAMPLE: "#b35900", Role.CONTEXT_DEFINITION: "#1b7837"}
mask, ahead = batch["attention_mask"][0], -batch["relative_positions"][0]

figure = Figure(figsize=(15, 8), layout="constrained")
left, right = figure.subplots(1, 2)
left.imshow(mask, cmap="gray", vmin=-0.4, vmax=1.08)
left.set_title("Mask: a row cannot read its dark columns")
right.imshow(ahead, cmap="RdBu_r", vmin=-2 * ahead.max(), vmax=2 * ahead.max())
right.set_title("Positions: how far the column is after the row")
for row, distances in enumerate(ahead.tolist()):
    for column, distance in enumerate(distances):
        right.text(column, row, distance, ha="center", va="center", size=6)
for axes in (left, right):
    axes.set_xticks(range(len(labels)), labels, rotation=90)
    axes.set_yticks(range(len(labels)), labels)
    for index, role in enumerate(roles):
        for ticks in (axes.get_xticklabels(), axes.get_yticklabels()):
            ticks[index].set_color(colours.get(role, "black"))
        if labels[index] == "<def>":
            axes.axhline(index - 0.5, color="gray", linewidth=0.6)
            axes.axvline(index - 0.5, color="gray", linewidth=0.6)
figure.supxlabel("Black: context. Blue: candidate definitions. Orange: their examples. Green: a context definition.")
figure.savefig(args.output, dpi=100)
