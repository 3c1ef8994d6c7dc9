"""Uploading a model's own files, and nothing else, to the Hub."""

import tempfile
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi, run_as_future

from ..errors import refuse_unknown
from ..modeling import WSDModel
from ..processing import WSDProcessor
from ..repositories import create_repository
from .history import CARD_FIELDS, record_card_fields
from .model_card import CARD_FILE
from .saving import save_whole

_OPTIONS = ("private", "token", "revision", "create_pr", "commit_message", "commit_description", "max_shard_size")


def check_upload_options(options: dict[str, Any]) -> None:
    """A misspelt `private` or `token` must never be taken for a field of the card, which is published."""
    refuse_unknown(options, (*_OPTIONS, *CARD_FIELDS), "push_to_hub")


def push_whole(
    model: WSDModel,
    processor: WSDProcessor,
    repo_id: str,
    options: dict[str, Any],
    card: str | None = None,
    blocking: bool = True,
) -> Any:
    """Upload what `save_whole` writes, in one commit, and return its `CommitInfo` or a future of that.

    Args:
        options: The stock arguments of `push_to_hub`, and fields of the card.
        card: A card that a person wrote. Without one, a card that was edited on the Hub stays.
    """
    check_upload_options(options)
    record_card_fields(model, {name: value for name, value in options.items() if name in CARD_FIELDS})
    hub, revision = HfApi(token=options.get("token")), options.get("revision")
    repo_id = create_repository(hub, repo_id, options.get("private"), processor.inventory.has_own_text())
    if revision is not None and not revision.startswith("refs/pr/"):
        hub.create_branch(repo_id, branch=revision, exist_ok=True)
    folder = tempfile.TemporaryDirectory()  # It is deleted when it is dropped, too.
    if card is not None:
        Path(folder.name, CARD_FILE).write_text(card, encoding="utf-8")
    elif hub.file_exists(repo_id, CARD_FILE, revision=revision):
        hub.hf_hub_download(repo_id, CARD_FILE, revision=revision, local_dir=folder.name)
    save_whole(model, processor, folder.name, repo_id, max_shard_size=options.get("max_shard_size") or "50GB")

    def upload() -> Any:
        with folder:
            return hub.upload_folder(
                repo_id=repo_id,
                folder_path=folder.name,
                revision=revision,
                create_pr=options.get("create_pr", False),
                commit_message=options.get("commit_message") or "Upload a word sense disambiguation model",
                commit_description=options.get("commit_description"),
            )

    return upload() if blocking else run_as_future(upload)  # One queue for all, so commits never race.
