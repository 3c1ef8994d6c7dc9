"""A bi-encoder's sense vectors: kept in memory, and made from gloss vectors that are kept on disk."""

from collections.abc import Hashable, Iterable

import torch
from torch import Tensor
from tqdm.auto import tqdm

from ..inventory import Sense
from ..modeling import DisentangledBiEncoderForWSD
from ..modeling.views import with_submodules
from ..processing import DisentangledBiEncoderProcessor
from ..runtime.cached_towers import CachedTower
from ..runtime.precision import autocast
from ..runtime.vector_cache import VectorCache

#: Room for all of WordNet's ambiguous senses: 200 MB at a width of 768.
_SENSES_IN_MEMORY = 65_000
_GLOSSES_IN_MEMORY = 10_000
_SENSES_AT_ONCE = 1000


class SenseVectors:
    """Maps the processor's `sense_identity` to a vector.

    Attributes:
        caches: What the towers made of each `gloss` and each `example`.
    """

    def __init__(self, processor: DisentangledBiEncoderProcessor) -> None:
        self.processor = processor
        self.limit = _SENSES_IN_MEMORY
        self.caches = {name: VectorCache.for_glosses(_GLOSSES_IN_MEMORY) for name in ("gloss", "example")}
        self._made_by: object = None
        self._vectors: dict[Hashable, Tensor] = {}

    def __len__(self) -> int:
        return len(self._vectors)

    def __getitem__(self, identity: Hashable) -> Tensor:
        return self._vectors[identity]

    def fill(self, model: DisentangledBiEncoderForWSD, senses: Iterable[Sense], precision: str, progress: bool) -> None:
        """Make sure that `senses` are here. `model` is the predictor's view, which is new whenever a weight changes."""
        processor = self.processor
        distinct = {id(sense): sense for sense in senses}.values()  # Targets of one lemma share the same objects.
        wanted = {processor.sense_identity(sense): sense for sense in distinct}
        missing = [identity for identity in wanted if identity not in self._vectors]
        made_by = (model, processor.to_dict())
        if made_by != self._made_by or len(self) + len(missing) > self.limit:
            self._made_by, self._vectors, missing = made_by, {}, list(wanted)
        if not missing:
            return
        towers = {"gloss_tower": ("gloss", model.gloss_tower, model.encoder_of_glosses)}
        if model.links is not None:
            towers["links.example_tower"] = ("example", model.links.example_tower, model.context_encoder)
        cached = {
            path: CachedTower(name, tower, encoder, self.caches[name], precision, progress)
            for path, (name, tower, encoder) in towers.items()
        }
        model = with_submodules(model, cached)
        with tqdm(desc="Senses", total=len(missing), delay=5, leave=False, disable=not progress) as bar:
            for start in range(0, len(missing), _SENSES_AT_ONCE):
                block = missing[start : start + _SENSES_AT_ONCE]
                batch = processor.collate_senses([wanted[identity] for identity in block])
                with torch.no_grad(), autocast("fp32", model.device):
                    vectors = model.encode_senses(**{name: tensor.to(model.device) for name, tensor in batch.items()})
                self._vectors.update(zip(block, vectors, strict=True))
                bar.update(len(block))
