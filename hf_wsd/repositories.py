"""Making a repository on the Hub that shows no more than its owner meant to."""

from huggingface_hub import HfApi

from .errors import WSDError


def create_repository(hub: HfApi, repo_id: str, private: bool | None, holds_own_text: bool) -> str:
    """Return the full id of a repository that is safe to upload to.

    Args:
        private: The caller's choice, if any.
        holds_own_text: The upload has the user's glossary or sentences, so it is private unless the caller chose.
    """
    chosen, private = private, (holds_own_text or None) if private is None else private
    repo_id = hub.create_repo(repo_id, private=private, exist_ok=True).repo_id
    if private and hub.model_info(repo_id).private is False:  # Creating leaves one that exists as it is.
        reason = "a private one was asked for" if chosen else "this model holds your own senses or sentences"
        raise WSDError(
            f"{repo_id} is a public repository, and {reason}. Nothing was uploaded. Make it private on the Hub, or "
            "publish the model with private=False (in training, hub_private_repo=False)."
        )
    return repo_id
