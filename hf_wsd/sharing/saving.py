"""One folder that holds all that a model needs."""

from pathlib import Path
from typing import Any

from ..errors import WSDError, refuse_unknown
from ..files import StrPath
from ..folders import updating
from ..modeling import WSDModel
from ..processing import WSDProcessor
from .history import refresh_history
from .model_card import CARD_FILE, is_edited, model_card

#: What a caller may pass on to the `save_pretrained` of a model, or of peft's wrapper around one.
SAVE_OPTIONS = (
    "max_shard_size",
    "variant",
    "state_dict",
    "is_main_process",
    "safe_serialization",
    "save_peft_format",
    "save_original_format",
    "selected_adapters",
    "save_embedding_layers",
)


def save_whole(
    model: WSDModel, processor: WSDProcessor, folder: StrPath, name: str | None = None, **options: Any
) -> None:
    """Save the model, the processor and the card. A card that a person wrote or edited stays.

    Args:
        name: The card's title. By default the folder's name.
        options: Arguments of the model's `save_pretrained`.
    """
    refuse_unknown(options, SAVE_OPTIONS, "Saving")
    if Path(folder).is_file():
        raise WSDError(f"{folder} is a file. A model is saved as a folder.")
    if not options.get("is_main_process", True):
        return
    refresh_history(model, processor)
    with updating(folder) as staging:
        model.save_pretrained(staging, **options | {"safe_serialization": True})
        processor.save_pretrained(staging)
        (staging / CARD_FILE).unlink(missing_ok=True)  # peft writes one of its own.
        if not is_edited(Path(folder, CARD_FILE)):
            card = model_card(model, processor, name or Path(folder).resolve().name)
            (staging / CARD_FILE).write_text(card, encoding="utf-8")
