"""Replacing the files of a saved model, so that whatever stops it, loading gives the old model or the new one.

The new files are written to a folder inside the model's, which is renamed once they are whole. Moving the config out
of it is the step that counts, since the Auto classes read that before any of our code runs. Whoever comes later
discards a save that stopped before that step, and finishes one that stopped after it.
"""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import WSDError
from .files import StrPath, exclusive, keep_access

_WRITING, _WRITTEN = "_partial-writing", "_partial-written"
_CONFIG = "config.json"
_OUTDATED = "_outdated.json"
_WHOLE, _INDEX, _SHARDS = "model.safetensors", "model.safetensors.index.json", "model-?????-of-?????.safetensors"
_ADAPTER = ("adapter_config.json", "adapter_model.safetensors")


@contextmanager
def updating(folder: StrPath) -> Iterator[Path]:
    """Yield an empty folder whose files move into `folder` if the block succeeds. Other files there stay."""
    final = Path(folder)
    final.mkdir(parents=True, exist_ok=True)
    with exclusive(final / "_saving.lock", f"Another process is saving a model in {final}."):
        finish_update(final)
        for abandoned in final.glob("_partial-*"):
            shutil.rmtree(abandoned)
        staging = final / _WRITING
        staging.mkdir(0o700)
        try:
            yield staging
            for file in _files_in(staging):
                keep_access(final / file, staging / file)
            (staging / _OUTDATED).write_text(json.dumps(_outdated(staging, final)), encoding="utf-8")
            written = staging.rename(final / _WRITTEN)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
        if (written / _CONFIG).exists():
            (written / _CONFIG).replace(final / _CONFIG)
        finish_update(final)


def finish_update(folder: object) -> None:
    """Move the rest of the new files into place, if `folder` is one whose save was stopped after its config."""
    final = Path(str(folder))
    written = final / _WRITTEN
    if not written.is_dir() or (written / _CONFIG).exists():
        return
    try:
        with suppress(FileNotFoundError):  # Another process may be doing the same.
            for name in json.loads((written / _OUTDATED).read_text(encoding="utf-8")):
                (final / Path(name).name).unlink(missing_ok=True)
            (written / _OUTDATED).unlink()
        for file in _files_in(written):
            (final / file).parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileNotFoundError):
                (written / file).replace(final / file)
    except OSError as error:
        raise WSDError(f"A save to {final} was stopped, and finishing it needs write access ({error}).") from error
    shutil.rmtree(written, ignore_errors=True)


def _files_in(folder: Path) -> list[Path]:
    return sorted(file.relative_to(folder) for file in folder.rglob("*") if file.is_file())


def _outdated(new: Path, old: Path) -> list[str]:
    """Return the old weights that loading would prefer or add to the new ones. An adapter alone outdates nothing."""
    if not ((new / _WHOLE).exists() or (new / _INDEX).exists()):
        return []
    files = (file for pattern in (_WHOLE, _INDEX, _SHARDS, *_ADAPTER) for file in old.glob(pattern))
    return [file.name for file in files if not (new / file.name).exists()]
