"""Assembling a shipped model in the user's cache."""

import hashlib
import json
import logging
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock
from huggingface_hub import snapshot_download, try_to_load_from_cache

from ..errors import WSDError, loading
from ..files import StrPath, cache_folder, sha256
from ..inventory.sense_inventory import WORDNET_FILE
from ..modeling import DisentangledBiEncoderForWSD
from ..processing import DisentangledBiEncoderProcessor
from ..sharing import record_scores, save_whole
from ..targets.finder import SHIPPED_FINDER
from .storage import read_difference

logger = logging.getLogger(__name__)

SHIPPED = Path(__file__).parent
MANIFEST_FILE = "manifest.json"
WEIGHTS_FILE = "difference.safetensors"
#: Lists the size of every file of an assembled folder. It is how a damaged one is noticed.
_CONTENTS_FILE = ".contents.json"


def shipped_names() -> list[str]:
    return sorted(manifest.parent.name for manifest in SHIPPED.glob(f"*/{MANIFEST_FILE}"))


def default_model(name: str = "default") -> str:
    """Return the path of a model that ships with the package, as an ordinary saved folder.

    The first call downloads the backbone and assembles the folder under `HF_WSD_CACHE`, by default
    `hf_wsd` in Hugging Face's cache. Later calls need no network.
    """
    if name not in shipped_names():
        raise WSDError(f"The package has no model {name!r}, only: {', '.join(shipped_names())}.")
    return str(assemble(SHIPPED / name, cache_folder()))


def model_folder(name: StrPath | None) -> str:
    """Return the folder of a shipped model, by default `default`, and any other name as it is."""
    return default_model(str(name or "default")) if name in (None, *shipped_names()) else str(name)


def assemble(source: Path, cache: Path) -> Path:
    """Return the model whose manifest and weights are in `source`, building it under `cache` if need be."""
    parts = (source / MANIFEST_FILE, source / WEIGHTS_FILE, SHIPPED_FINDER, WORDNET_FILE)
    folder = cache / f"{source.name}-{hashlib.sha256(''.join(map(sha256, parts)).encode()).hexdigest()[:16]}"
    if _is_whole(folder):
        return folder
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(cache / f"{folder.name}.lock"):
        if not _is_whole(folder):  # Another process may have built it while this one waited.
            partial = cache / f"{folder.name}.partial"
            shutil.rmtree(partial, ignore_errors=True)
            try:
                _build(source, partial)
                sizes = {file.name: file.stat().st_size for file in partial.iterdir()}
                (partial / _CONTENTS_FILE).write_text(json.dumps(sizes), encoding="utf-8")
                shutil.rmtree(folder, ignore_errors=True)
                partial.rename(folder)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    return folder


def _is_whole(folder: Path) -> bool:
    try:
        sizes = json.loads((folder / _CONTENTS_FILE).read_text(encoding="utf-8"))
        return all((folder / name).stat().st_size == size for name, size in sizes.items())
    except (OSError, ValueError):
        return False


def backbone_folder(name: str, revision: str | None, files: Iterable[str]) -> Path:
    """Return a local folder that holds these files of a backbone. What is cached needs no network."""
    if Path(name).is_dir():
        return Path(name)
    files = list(files)
    with loading("backbone", name):
        cached = [try_to_load_from_cache(name, file, revision=revision) for file in files]
        if all(isinstance(path, str) for path in cached):
            return Path(str(cached[0])).parent
        return Path(snapshot_download(name, revision=revision, allow_patterns=files))


def _build(source: Path, folder: Path) -> None:
    manifest: dict[str, Any] = json.loads((source / MANIFEST_FILE).read_text(encoding="utf-8"))
    name, hashes = manifest["backbone"], manifest["backbone_sha256"]
    logger.warning(f"Assembling the {source.name} model from {name}. This happens once.")
    backbone = backbone_folder(name, manifest["backbone_revision"], hashes)
    for file, expected in hashes.items():
        if not (backbone / file).exists() or sha256(backbone / file) != expected:
            raise WSDError(
                f"{backbone / file} is missing, or is not the file that the default model was trained with. "
                f"Check the network, remove {name} from the Hugging Face cache, and try again."
            )
    with torch.random.fork_rng(devices=[]):  # A seeded program behaves the same on its first run.
        model = DisentangledBiEncoderForWSD.from_encoder_pretrained(
            backbone, manifest["encoder_settings"], **manifest["model"]
        )
    frozen = {key: weight for key, weight in model.named_parameters() if not weight.requires_grad}
    trained, inventory = read_difference(source / WEIGHTS_FILE)
    model.load_state_dict(frozen | trained)
    model.config.history = manifest["history"]
    processor = DisentangledBiEncoderProcessor.from_encoder_pretrained(
        backbone, inventory=inventory, **manifest["processor"]
    )
    for data, metrics in manifest["scores"].items():
        record_scores(model, processor, data, metrics)
    save_whole(model, processor, folder, f"The {source.name} model of hf_wsd")
