"""Loading a saved model of any architecture, with its processor."""

from typing import Any

from transformers import AutoConfig, pipeline

from ..devices import resolve_device
from ..errors import WSDError, loading
from ..files import StrPath
from ..inventory import SenseInventory
from ..pretrained import model_folder
from .architectures import Architecture, architecture_of
from .pipeline import TASK, WordSenseDisambiguationPipeline


def load_inventory(path: str | None, with_wordnet: bool, glosses: str | None = None) -> SenseInventory | None:
    """Return the inventory that is to replace a model's own, if there is one."""
    if path is None:
        if with_wordnet:
            raise WSDError("There is no glossary to merge with WordNet. Name one as the inventory.")
        if glosses is not None:
            raise WSDError("A gloss file goes with an XL-WSD inventory. Name one as the inventory.")
        return None
    inventory = SenseInventory.load(path, glosses)
    return inventory.merge() if with_wordnet else inventory


def saved_architecture(folder: str) -> tuple[Architecture, Any]:
    """Return the architecture and the config of a folder or Hub id."""
    with loading("model", folder):
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    return architecture_of(config), config


def load_saved(folder: str, model_settings: dict[str, Any], processor_settings: dict[str, Any]) -> tuple[Any, Any]:
    """Return the model and the processor, with some of their saved settings replaced."""
    architecture, _ = saved_architecture(folder)
    architecture.processor.check_setting_names(processor_settings)
    with loading("model", folder):
        return (
            architecture.model.from_pretrained(folder, **model_settings),
            architecture.processor.from_pretrained(folder, **processor_settings),
        )


def load_pipeline(
    model: str | None,
    inventory: SenseInventory | None,
    device: Any,
    precision: str,
    processor_settings: dict[str, Any] | None = None,
) -> WordSenseDisambiguationPipeline:
    """Return the pipeline of a folder, a Hub id or, for None, the default model."""
    device = resolve_device(device)
    loaded, processor = load_saved(model_folder(model), {}, processor_settings or {})
    return WordSenseDisambiguationPipeline(loaded, processor, inventory, precision, device=device, task=TASK)


def load(model: StrPath = "default", **options: Any) -> WordSenseDisambiguationPipeline:
    """Return the pipeline of a shipped model, a folder or a Hub id. `options` are those of `pipeline`."""
    with loading("model", model):
        return pipeline(TASK, model_folder(model), **options)  # type: ignore[call-overload]
