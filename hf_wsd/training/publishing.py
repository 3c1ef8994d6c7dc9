"""How the trainer saves and uploads a model. The stock `Trainer` would upload all that `output_dir` holds.

This is the only file that uses `Trainer`'s private names, since it has no public way to change these.
"""

from pathlib import Path
from typing import Any

from huggingface_hub import HfApi, run_as_future
from transformers import Trainer
from transformers.trainer_utils import HubStrategy
from transformers.utils import PushInProgress

from ..modeling import WSDModel
from ..processing import WSDProcessor
from ..repositories import create_repository
from ..sharing import push_whole, record_card_fields, save_whole, write_model_card
from ..sharing.model_card import edited_card
from ..sharing.uploading import check_upload_options
from .arguments import WSDTrainingArguments

#: The stock `create_model_card`'s names for fields of the card's header. An empty one marks what our card says anyway.
_STOCK_NAMES = {"finetuned_from": "base_model", "dataset_tags": "datasets"}
_STOCK_NAMES |= dict.fromkeys(("model_name", "tasks", "dataset", "dataset_args"), "")


def _header_fields(metadata: dict[str, Any]) -> dict[str, Any]:
    return {field: value for name, value in metadata.items() if (field := _STOCK_NAMES.get(name, name))}


class PublishingTrainer(Trainer):
    args: WSDTrainingArguments
    model: WSDModel
    processing_class: WSDProcessor
    train_dataset: Any
    hub_model_id: Any
    push_in_progress: Any

    def create_model_card(self, model_name: str | None = None, **metadata: Any) -> None:  # type: ignore[override]
        """Write the card to `output_dir`. `metadata` adds to its header, as `license="mit"` does."""
        record_card_fields(self.model, _header_fields(metadata))
        if self.is_world_process_zero():
            folder = str(self.args.output_dir)
            write_model_card(self.model, self.processing_class, folder, self.hub_model_id or model_name)

    def init_hf_repo(self, token: str | None = None, private: bool | None = None) -> None:
        if self.is_world_process_zero():
            args, holds_own_text = self.args, self.processing_class.inventory.has_own_text()
            private = args.hub_private_repo if private is None else private
            hub = HfApi(token=token or args.hub_token)
            self.hub_model_id = create_repository(hub, self._repo_id, private, holds_own_text)
            self.push_in_progress = None

    def push_to_hub(  # type: ignore[override]
        self,
        commit_message: str | None = "End of training",
        blocking: bool = True,
        token: str | None = None,
        revision: str | None = None,
        **options: Any,
    ) -> Any:
        """Save the model to `output_dir`, and upload it. `options` are those of the pipeline's `push_to_hub`."""
        options = _header_fields(options) | {"commit_message": commit_message, "token": token, "revision": revision}
        check_upload_options(options)
        self.callback_handler.on_push_begin(self.args, self.state, self.control)
        self.save_model(_internal_call=True)
        commit = None
        if self.is_world_process_zero():
            if getattr(self, "push_in_progress", None) is not None:
                self.push_in_progress.wait_until_done()
            commit = self._upload(options, blocking)
            self.create_model_card()
        return commit

    def _push_from_checkpoint(self, checkpoint_folder: str) -> None:
        args = self.args
        if not self.is_world_process_zero() or args.hub_strategy == HubStrategy.END:
            return
        running = [job for job in getattr(self.push_in_progress, "jobs", ()) if not job.done()]
        if running and not args.hub_always_push:
            return
        self.callback_handler.on_push_begin(args, self.state, self.control)
        message = f"Training in progress, step {self.state.global_step}"
        running.append(self._upload({"commit_message": message}, blocking=False))
        if args.hub_strategy in (HubStrategy.CHECKPOINT, HubStrategy.ALL_CHECKPOINTS):
            name = "last-checkpoint" if args.hub_strategy == HubStrategy.CHECKPOINT else Path(checkpoint_folder).name
            upload = run_as_future(
                HfApi(token=args.hub_token).upload_folder,
                repo_id=self._repo_id,
                folder_path=checkpoint_folder,
                path_in_repo=name,
                commit_message=f"{message}, checkpoint",
                revision=args.hub_revision,
            )
            running.append(upload)
        self.push_in_progress = PushInProgress(running)  # type: ignore[arg-type]

    def _save(self, output_dir: str | None = None, state_dict: Any = None) -> None:
        if self.args.should_save:
            folder = output_dir or str(self.args.output_dir)
            save_whole(self._plain_model, self.processing_class, folder, state_dict=state_dict)

    def _upload(self, options: dict[str, Any], blocking: bool) -> Any:
        args = self.args
        defaults = {"token": args.hub_token, "revision": args.hub_revision, "private": args.hub_private_repo}
        options = defaults | {name: value for name, value in options.items() if value is not None}
        card = edited_card(str(args.output_dir))
        return push_whole(self._plain_model, self.processing_class, self._repo_id, options, card, blocking)

    @property
    def _batch_size(self) -> int:
        """That of the arguments, or what `auto_find_batch_size` has lowered it to."""
        return self._train_batch_size

    @property
    def _plain_model(self) -> Any:
        return self.accelerator.unwrap_model(self.model, keep_torch_compile=False)

    @property
    def _repo_id(self) -> str:
        return self.hub_model_id or self.args.hub_model_id or Path(str(self.args.output_dir)).absolute().name
