"""`pipeline("word-sense-disambiguation")`."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sized
from numbers import Integral
from pathlib import Path
from typing import Any

from transformers import Pipeline

from ..corpora import Record
from ..corpora.records import parse_records
from ..devices import has_joined_processes, resolve_device
from ..errors import WSDError, refuse_unknown
from ..files import StrPath
from ..inventory import SenseInventory
from ..modeling import WSDModel
from ..modeling.views import unwrapped
from ..output.page import SHOWN_SENSES, Page, Tagged
from ..output.schema import Result
from ..processing.base import WSDProcessor
from ..sharing import push_whole, save_whole
from ..sharing.uploading import check_upload_options
from .dataset_tagging import tag_dataset
from .predictor import Predictor
from .results import as_result

logger = logging.getLogger(__name__)

TASK = "word-sense-disambiguation"
_PARAMETERS = ("top_k", "batch_size", "progress", "num_workers")
# English encoders have up to about 50,000 subwords, and multilingual ones 100,000 or more.
_MULTILINGUAL_VOCABULARY = 80_000


class WordSenseDisambiguationPipeline(Pipeline):
    """Gives words their senses.

    ```python
    wsd = pipeline("word-sense-disambiguation")
    wsd("She sat on the bank of the river.")[1]
    # {"word": "bank", "start": 15, "end": 19, "lemma": "bank", "pos": "NOUN",
    #  "sense": "bank%1:17:01::", "synset": "bank.n.01", "definition": "sloping land ...", "score": ...}
    ```

    Args:
        inventory: A `SenseInventory`, or the path of a glossary or of a saved one, in place of the model's own.
        precision: `fp32`, `bf16`, `fp16`, `int8`, or `auto` for the fastest that the device has.
    """

    model: WSDModel
    processor: WSDProcessor
    _load_processor: Any = True
    _load_tokenizer: Any = False
    _load_image_processor: Any = False
    _load_video_processor: Any = False
    _load_feature_extractor: Any = False

    def __init__(
        self,
        model: WSDModel,
        processor: WSDProcessor | None = None,
        inventory: SenseInventory | StrPath | None = None,
        precision: str = "auto",
        **kwargs: Any,
    ) -> None:
        if not isinstance(processor, WSDProcessor):
            raise WSDError(f'This needs a WSD model and its processor: pipeline("{TASK}", model=m, processor=p).')
        if isinstance(inventory, str | os.PathLike):
            inventory = SenseInventory.load(inventory)
        if inventory is not None:
            processor = processor.with_inventory(inventory)
        if not processor.inventory.is_english and len(processor.tokenizer) < _MULTILINGUAL_VOCABULARY:
            logger.warning(
                f"{processor.inventory.name} is in {processor.inventory.language!r}, and this model's vocabulary is "
                "too small to be multilingual. Its answers are likely to be poor."
            )
        super().__init__(model=model, processor=processor, **kwargs)
        if has_joined_processes() and getattr(model, "hf_device_map", None) is None:
            # The stock pipeline then ignores `device`, and leaves the model where it was loaded.
            if kwargs.get("device") is not None or model.device.type == "cpu":
                model.to(resolve_device(kwargs.get("device")))
            self.device = model.device
        self._predictor = Predictor(model, processor, precision)

    @property
    def predictor(self) -> Predictor:
        """The predictor, rebuilt if a caller has replaced `model` or `processor`."""
        old = self._predictor
        if old.model is not unwrapped(self.model) or old.processor is not self.processor:
            self._predictor = Predictor(self.model, self.processor, old.precision)
        return self._predictor

    def __call__(self, inputs: Any, **kwargs: Any) -> Any:  # type: ignore[override]
        """Tag a string or a record, or many of them.

        Args:
            inputs: A string or a record gives a list of results. A list or a dataset gives a list of such
                lists, and an iterable with no length, such as a generator, gives an iterator of them.
            top_k: Add `candidates`, the best k senses, to each result.
            batch_size: The most sequences in one pass.
            progress: Whether long jobs show a bar on standard error.
            num_workers: Taken as by any pipeline. It changes nothing, since no input has to be loaded or decoded.
        """
        if _is_one(inputs):
            (results,) = self.stream([inputs], **kwargs)
            return results
        stream = self.stream(inputs, **kwargs)
        return list(stream) if isinstance(inputs, Sized) else stream

    def stream(self, inputs: Iterable[Any], **kwargs: Any) -> Iterator[list[Result]]:
        """Yield each input's results as they come. Inputs with a length are all checked first."""
        _, forward, postprocess = self._sanitize_parameters(**kwargs)
        forward = {"batch_size": self._batch_size} | self._forward_params | forward
        postprocess = self._postprocess_params | postprocess
        records = parse_records(inputs)
        predictions = self.predictor.predict(list(records) if isinstance(inputs, Sized) else records, **forward)
        return (self.postprocess(prediction, **postprocess) for prediction in predictions)

    def tag_dataset(
        self,
        dataset: Any,
        column: str = "text",
        output_column: str = "senses",
        top_k: int | None = None,
        **options: Any,
    ) -> Any:
        """Return a dataset, a stream or their splits with one more column, whose Arrow type is always the same.

        Args:
            column: Holds strings, or lists of tokens. Beside `text` or `tokens`, a column `targets` is respected.
            options: Arguments of the dataset's `map`, such as `num_proc`.
        """
        return tag_dataset(self, dataset, column, output_column, top_k, **options)

    def show(self, inputs: Any, top_k: int = SHOWN_SENSES, **kwargs: Any) -> Page:
        """Tag as a call does, and return a page that a notebook displays and that `save` writes to a file."""
        records = list(parse_records([inputs] if _is_one(inputs) else inputs))
        results = self.stream(records, top_k=top_k, **kwargs)
        return Page([Tagged(record.text, of_record, {}) for record, of_record in zip(records, results, strict=True)])

    def save_pretrained(self, save_directory: StrPath, push_to_hub: bool = False, **kwargs: Any) -> None:
        """Save the model, the processor and a card. With `push_to_hub`, `kwargs` are those of that method."""
        if not push_to_hub:
            save_whole(self.model, self.processor, save_directory, None, **kwargs)
            return
        repo_id = kwargs.pop("repo_id", Path(save_directory).name)
        check_upload_options(kwargs)
        save_whole(self.model, self.processor, save_directory)
        self.push_to_hub(repo_id, **kwargs)

    def push_to_hub(self, repo_id: str, **kwargs: Any) -> Any:  # type: ignore[override]
        """Upload what `save_pretrained` writes. It takes the stock arguments, and card metadata such as `license`."""
        return push_whole(self.model, self.processor, repo_id, kwargs)

    def _sanitize_parameters(self, **kwargs: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        kwargs.pop("local_files_only", None)  # `pipeline` uses it, and passes it on as well.
        refuse_unknown(kwargs, _PARAMETERS, "The pipeline", "parameter")
        kwargs.pop("num_workers", None)
        for name, value in kwargs.items():
            if name != "progress" and value is not None and not (isinstance(value, Integral) and int(value) > 0):
                raise WSDError(f"{name} must be a whole number above 0, not {value!r}.")
        postprocess = {"top_k": kwargs.pop("top_k")} if "top_k" in kwargs else {}
        return {}, kwargs, postprocess

    def preprocess(self, input_: Any, **parameters: Any) -> Any:
        return list(parse_records([input_]))

    def _forward(self, input_tensors: Any, **parameters: Any) -> Any:
        (output,) = self.predictor.predict(input_tensors, **parameters)
        return output

    def postprocess(self, model_outputs: Any, top_k: Any = None, **parameters: Any) -> list[Result]:
        record, predictions = model_outputs
        return [as_result(record, prediction, top_k) for prediction in predictions]


def _is_one(inputs: Any) -> bool:
    many = isinstance(inputs, Iterable) or hasattr(inputs, "__getitem__")
    return isinstance(inputs, str | bytes | Mapping | Record) or not many
