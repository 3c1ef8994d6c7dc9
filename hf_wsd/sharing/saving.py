"""One folder that holds all that a model needs."""

import tempfile
from pathlib import Path
from typing import Any

from huggingface_hub import CommitInfo, HfApi

from ..errors import WSDError
from ..files import StrPath, updating
from .history import record_card_fields
from .model_card import write_model_card


def save_whole(model: Any, processor: Any, folder: StrPath, name: str | None = None, **options: Any) -> None:
    """Save the model, the processor and the card. No file in `folder` changes until the new ones are all written.

    Args:
        name: The card's title. By default the folder's name.
        options: Arguments of the model's `save_pretrained`.
    """
    if Path(folder).is_file():
        raise WSDError(f"{folder} is a file. A model is saved as a folder.")
    with updating(folder) as staging:
        model.save_pretrained(staging, **options)
        processor.save_pretrained(staging)
        if not (staging / "model.safetensors").exists():  # Loading would prefer an old whole file to new shards.
            Path(folder, "model.safetensors").unlink(missing_ok=True)
    write_model_card(model, processor, folder, name)


def push_whole(
    model: Any,
    processor: Any,
    repo_id: str,
    *,
    private: bool | None = None,
    token: str | bool | None = None,
    revision: str | None = None,
    create_pr: bool = False,
    commit_message: str | None = None,
    commit_description: str | None = None,
    max_shard_size: int | str = "50GB",
    **metadata: Any,
) -> CommitInfo:
    """Upload what `save_whole` writes, in one commit. A card on the Hub that a person has edited stays."""
    record_card_fields(model, metadata)
    hub = HfApi(token=token)
    repo_id = hub.create_repo(repo_id, private=private, exist_ok=True).repo_id
    if revision is not None and not revision.startswith("refs/pr/"):
        hub.create_branch(repo_id, branch=revision, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        if hub.file_exists(repo_id, "README.md", revision=revision):
            hub.hf_hub_download(repo_id, "README.md", revision=revision, local_dir=folder)
        save_whole(model, processor, folder, repo_id, max_shard_size=max_shard_size)
        return hub.upload_folder(
            repo_id=repo_id,
            folder_path=folder,
            revision=revision,
            create_pr=create_pr,
            commit_message=commit_message or "Upload a word sense disambiguation model",
            commit_description=commit_description,
        )
