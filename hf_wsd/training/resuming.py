"""Telling whether an `output_dir` holds this very run, and where it stopped."""

import json
import shutil
from pathlib import Path
from typing import Any

from ..corpora.raganato import default_key_file
from ..errors import WSDError
from ..files import replacing, sha256
from .recipe import Recipe

#: Holds the run's settings and, under `_files` and `_finished`, its data's hashes and whether it came to its end.
RECIPE_FILE = "_recipe.json"
_FILE_SETTINGS = ("corrections", "eval_data", "inventory", "glosses")


def data_hashes(recipe: Recipe) -> dict[str, list[str]]:
    """Hash the files that the recipe reads, by their names."""
    names = [*recipe.run.corpora, *(getattr(recipe.run, setting) for setting in _FILE_SETTINGS)]
    return {
        name: [sha256(file) for file in (Path(name), default_key_file(name)) if file.is_file()]
        for name in names
        if name and Path(name).is_file()
    }


def record_run(recipe: Recipe, output: Path, hashes: dict[str, list[str]], finished: bool) -> None:
    with replacing(output / RECIPE_FILE) as temporary:
        record = recipe.settings | {"_files": hashes, "_finished": finished}
        temporary.write_text(json.dumps(record, indent=2), encoding="utf-8")


def is_finished(output: Path) -> bool:
    """Tell whether the folder holds a model that no run is still on its way to replace."""
    return _has_model(output) and _read_json(output / RECIPE_FILE).get("_finished", True)


def changes(recipe: Recipe, output: Path, hashes: dict[str, list[str]]) -> list[str]:
    """Name the settings and the files in which a recipe differs from the run in `output`."""
    before = _read_json(output / RECIPE_FILE)
    names = sorted(name for name in before | recipe.settings if not name.startswith("_"))
    changed = [name for name in names if before.get(name) != recipe.settings.get(name)]
    return [
        *changed,
        *(f"version of {name}" for name, old in before.get("_files", {}).items() if hashes.get(name, old) != old),
    ]


def checkpoint_to_resume(recipe: Recipe, output: Path, hashes: dict[str, list[str]]) -> str | None:
    """Return the last whole checkpoint of this run, or None to start afresh. Refuse to harm another run."""
    # Trainer writes its state last, so a checkpoint without a whole one was cut short.
    whole = [str(folder) for folder in _checkpoints(output) if _read_json(folder / "trainer_state.json")]
    finished, changed = is_finished(output), changes(recipe, output, hashes)
    if not (finished or changed):
        return whole[-1] if whole else None
    if recipe.run.overwrite:
        return None
    if whole and not finished:
        raise WSDError(
            f"{output} holds an unfinished run with another {', '.join(changed)}. Choose another --output_dir, "
            f"add --overwrite true, or go on regardless with --resume_from_checkpoint {whole[-1]}."
        )
    if _has_model(output):
        raise WSDError(f"{output} already holds a model. Choose another --output_dir, or add --overwrite true.")
    return None


def remove_checkpoints(output: Path) -> None:
    for folder in _checkpoints(output):
        shutil.rmtree(folder)


def _has_model(output: Path) -> bool:
    return any(output.glob("model*.safetensors"))


def _checkpoints(output: Path) -> list[Path]:
    folders = [folder for folder in output.glob("checkpoint-*") if folder.name.partition("-")[2].isdigit()]
    return sorted(folders, key=lambda folder: int(folder.name.partition("-")[2]))


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except (FileNotFoundError, ValueError):
        return {}
