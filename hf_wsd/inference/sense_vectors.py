"""A bi-encoder's sense vectors: kept in memory, and made from gloss vectors that are kept on disk."""

import os
from collections.abc import Hashable, Iterable
from pathlib import Path

import torch
from torch import Tensor
from tqdm.auto import tqdm

from ..files import cache_folder
from ..inventory import Sense
from ..modeling import DisentangledBiEncoderForWSD
from ..modeling.fingerprint import fingerprint
from ..processing import DisentangledBiEncoderProcessor
from ..processing.padding import unpad_ids
from .vector_cache import VectorCache

#: Room for all of WordNet's ambiguous senses: 200 MB at a width of 768.
_SENSES_IN_MEMORY = 65_000
_GLOSSES_IN_MEMORY = 10_000
MAX_FILE_BYTES = 10**9
_SENSES_AT_ONCE = 1000


def gloss_folder() -> Path | None:
    folder = os.environ.get("HF_WSD_GLOSS_CACHE") or str(cache_folder() / "glosses")
    return None if folder.lower() == "off" else Path(folder).expanduser().resolve()


class SenseVectors:
    """Maps the processor's `sense_identity` to a vector. It notices changed weights, settings and definitions.

    Attributes:
        caches: What the encoder made of each text, by the name of the model's `sense_parts`.
    """

    def __init__(self, processor: DisentangledBiEncoderProcessor) -> None:
        self.processor = processor
        self.folder = gloss_folder()
        self.limit = _SENSES_IN_MEMORY
        self.caches: dict[str, VectorCache] = {}
        self._state: object = None
        self._vectors: dict[Hashable, Tensor] = {}

    def __len__(self) -> int:
        return len(self._vectors)

    def __getitem__(self, identity: Hashable) -> Tensor:
        return self._vectors[identity]

    def fill(self, model: DisentangledBiEncoderForWSD, senses: Iterable[Sense], precision: str, progress: bool) -> None:
        """Make sure that `senses` are here, as the present weights encode them. The model is in eval mode."""
        processor = self.processor
        wanted = {processor.sense_identity(sense): sense for sense in {id(own): own for own in senses}.values()}
        settings = model.config.digest(leaving_out=model.adjustable_settings)
        state = (fingerprint(model), settings, model.device, precision, processor.to_dict())
        missing = [identity for identity in wanted if identity not in self._vectors]
        if state != self._state or len(self) + len(missing) > self.limit:
            self._state, self._vectors, missing = state, {}, list(wanted)
        parts = model.sense_parts() if missing else []
        with tqdm(desc="Senses", total=len(missing), delay=5, leave=False, disable=not progress) as bar:
            for start in range(0, len(missing), _SENSES_AT_ONCE):
                block = missing[start : start + _SENSES_AT_ONCE]
                batch = processor.collate_senses([wanted[identity] for identity in block])
                for part in parts:
                    if part.name not in self.caches:
                        self.caches[part.name] = VectorCache(self.folder, _GLOSSES_IN_MEMORY, MAX_FILE_BYTES)
                    cache = self.caches[part.name]
                    texts = unpad_ids(batch[f"{part.inputs}input_ids"], batch[f"{part.inputs}attention_mask"])
                    cache.fill(part, texts, processor.tokenizer.pad_token_id, precision, progress)
                    batch[part.name] = torch.stack([cache[text] for text in texts])
                with torch.no_grad():
                    vectors = model.encode_senses(**{name: tensor.to(model.device) for name, tensor in batch.items()})
                self._vectors.update(zip(block, vectors, strict=True))
                bar.update(len(block))
