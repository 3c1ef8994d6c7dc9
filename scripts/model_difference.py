"""Storing a trained model as its difference from the backbone."""

import json
from pathlib import Path
from typing import Any

import torch

from hf_wsd.errors import WSDError
from hf_wsd.files import sha256
from hf_wsd.modeling import DisentangledBiEncoderForWSD
from hf_wsd.pretrained.assembly import MANIFEST_FILE, WEIGHTS_FILE, backbone_folder
from hf_wsd.pretrained.storage import write_difference
from hf_wsd.processing import DisentangledBiEncoderProcessor
from hf_wsd.sharing.history import data_name

#: The files that a backbone and its tokenizer are loaded from, where they exist.
_BACKBONE_FILES = (
    "config.json",
    "model.safetensors",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "vocab.txt",
)


def export_difference(trained: Path, recipe: dict[str, Any], destination: Path, note: str | None = None) -> None:
    """Write the manifest and weights that `assemble` reads.

    Args:
        trained: A saved model.
        recipe: Its `backbone`, and any `backbone_revision` and `encoder_settings`.
        note: What the card says about the training data.
    """
    name, revision = recipe["backbone"], recipe.get("backbone_revision")
    backbone = backbone_folder(name, revision, _BACKBONE_FILES)
    model = DisentangledBiEncoderForWSD.from_pretrained(trained)
    processor = DisentangledBiEncoderProcessor.from_pretrained(trained)
    corpora = recipe.get("train_data", "semcor")
    data = list(map(data_name, [corpora] if isinstance(corpora, str) else corpora))
    if recipe.get("corrections"):
        data.append("model-labelled corrections to SemCor")
    if recipe.get("inventory_examples"):
        data.append(f"the examples of {processor.inventory.name}")
    manifest: dict[str, Any] = {
        "backbone": name,
        "backbone_revision": revision,
        "backbone_sha256": {file: sha256(backbone / file) for file in _BACKBONE_FILES if (backbone / file).exists()},
        "encoder_settings": recipe.get("encoder_settings", {}),
        "model": {setting: getattr(model.config, setting) for setting in model.config.setting_types()},
        "processor": {setting: getattr(processor, setting) for setting in processor.setting_names()},
        "history": {
            "base_model": None if Path(name).is_dir() else name,
            "data": data,
            "note": note,
        },
        "scores": {},
    }
    frozen = {key for key, weight in model.named_parameters() if not weight.requires_grad}
    fresh = DisentangledBiEncoderForWSD.from_encoder_pretrained(
        backbone, manifest["encoder_settings"], **manifest["model"]
    )
    weights, original = model.state_dict(), fresh.state_dict()
    if not all(torch.equal(weights[key], original[key]) for key in frozen):
        raise WSDError(f"The frozen weights in {trained} are not those of {name}.")
    destination.mkdir(parents=True, exist_ok=True)
    difference = {key: weight for key, weight in weights.items() if key not in frozen}
    write_difference(destination / WEIGHTS_FILE, difference, processor.inventory)
    _write_manifest(destination, manifest)


def add_scores(destination: Path, name: str, metrics: dict[str, float]) -> None:
    """Put scores of the exported model in its manifest, for its card."""
    manifest = json.loads((destination / MANIFEST_FILE).read_text(encoding="utf-8"))
    manifest["scores"][name] = {metric: round(value, 4) for metric, value in metrics.items()}
    _write_manifest(destination, manifest)


def _write_manifest(destination: Path, manifest: dict[str, Any]) -> None:
    (destination / MANIFEST_FILE).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
