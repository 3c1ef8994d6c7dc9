"""Computing once what training cannot change, and standing in for those layers in each step."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..inference import Predictor
from ..inference.bi_encoder import BiEncoderRanker
from ..modeling import DisentangledBiEncoderForWSD, WSDModel
from ..modeling.bi_encoder.senses import Centre
from ..modeling.bi_encoder.tower import Tower
from ..processing import WSDProcessor
from ..runtime.cached_towers import CachedLayers, CachedTower
from ..runtime.precision import resolve_precision
from ..runtime.reduced_precision import prediction_view
from ..runtime.vector_cache import VectorCache
from .arguments import WSDTrainingArguments
from .examples import Example

_ITEMS_AT_ONCE = 20_000


class _Reader(NamedTuple):
    """A tower with its path in the model, its encoder's path, its arguments in a batch, and any centre after it."""

    name: str
    path: str
    encoder: str
    arguments: tuple[str, ...]
    centre: Centre | None = None

    def is_fixed(self, model: WSDModel) -> bool:
        """Tell whether training leaves all its layers alone."""
        tower: Any = model.get_submodule(self.path)
        return not any(weight.requires_grad for weight in tower.tuned_parameters(model.get_submodule(self.encoder)))


def _readers(model: WSDModel) -> list[_Reader]:
    if not isinstance(model, DisentangledBiEncoderForWSD):
        return []
    context, glosses = "context_encoder", "context_encoder" if model.gloss_encoder is None else "gloss_encoder"
    readers = [
        _Reader("context", "context_tower", context, ("context_input_ids", "context_attention_mask", "target_spans")),
        _Reader("gloss", "gloss_tower", glosses, ("gloss_input_ids", "gloss_attention_mask"), model.gloss_centre),
    ]
    if model.links is not None:
        arguments = ("example_input_ids", "example_attention_mask", "example_spans")
        readers.append(_Reader("example", "links.example_tower", context, arguments, model.links.example_centre))
    return readers


def has_frozen_layers(model: WSDModel) -> bool:
    return any(reader.is_fixed(model) or model.get_submodule(reader.path).depth for reader in _readers(model))


class FrozenOutputs:
    """What a model's frozen layers make of the training data. Without such layers it does nothing."""

    def __init__(self, args: WSDTrainingArguments) -> None:
        self.args = args
        self._caches: dict[str, VectorCache] = {}
        self._stand_ins: dict[str, CachedTower] = {}

    def compute(self, model: WSDModel, processor: WSDProcessor, examples: list[Example]) -> None:
        """Encode everything in `examples`, and fit the centres of a new model."""
        args, readers = self.args, _readers(model)
        if not readers:
            return
        # What no trained layer follows is computed as prediction will compute it.
        precision, progress = (
            resolve_precision(args.prediction_precision or args.precision, model),
            not args.disable_tqdm,
        )
        view, self._stand_ins = prediction_view(model, precision), {}
        to_fill: list[tuple[CachedTower, tuple[str, ...]]] = []
        to_centre: list[tuple[Centre, CachedTower]] = []
        for reader in readers:
            name, tower = reader.name, model.get_submodule(reader.path)
            assert isinstance(tower, Tower)
            is_fixed, is_new = reader.is_fixed(model), reader.centre is not None and not reader.centre.is_fitted
            if is_fixed or is_new:
                cache = self._cache(name) if is_fixed else VectorCache()
                whole = CachedTower(name, tower, view.get_submodule(reader.encoder), cache, precision, progress)
                to_fill.append((whole, reader.arguments))
                to_centre += [(reader.centre, whole)] if reader.centre is not None and is_new else []
            if is_fixed:
                self._stand_ins[reader.path] = whole
            elif tower.depth:
                encoder, cache = model.get_submodule(reader.encoder), self._cache(f"{name} layers")
                lower = CachedLayers(name, tower.frozen, encoder, cache, args.precision, progress)
                self._stand_ins[f"{reader.path}.frozen"] = lower
                to_fill.append((lower, reader.arguments[:2]))

        keys: dict[CachedTower, dict[bytes, None]] = {stand_in: {} for stand_in, _ in to_fill}
        for batch in _large_batches(processor, examples) if to_fill else ():
            for stand_in, arguments in to_fill:
                keys[stand_in] |= dict.fromkeys(stand_in.keys(*(batch[argument] for argument in arguments)))
        for stand_in, wanted in keys.items():
            stand_in.fill(wanted)
        for centre, whole in to_centre:
            centre.fit(torch.stack([whole.cache.vectors[key] for key in keys[whole]]))

    @contextmanager
    def standing_in(self, model: WSDModel) -> Iterator[None]:
        """Have the model take what its frozen layers would compute from here."""
        originals = {path: model.get_submodule(path) for path in self._stand_ins}
        for path, stand_in in self._stand_ins.items():
            model.set_submodule(path, stand_in)
        try:
            yield
        finally:
            for path, original in originals.items():
                model.set_submodule(path, original)

    def share_with(self, predictor: Predictor) -> None:
        """Give evaluation the gloss vectors that stay the same. The others soon go stale, so they stay off the disk."""
        if isinstance(predictor.ranker, BiEncoderRanker):
            for reader in _readers(predictor.model)[1:]:
                is_fixed = reader.is_fixed(predictor.model)
                predictor.ranker.senses.caches[reader.name] = self._cache(reader.name) if is_fixed else VectorCache()

    def _cache(self, name: str) -> VectorCache:
        """With no folder of their own, gloss vectors are shared with tagging."""
        if name not in self._caches:
            is_shared = name in ("gloss", "example") and not self.args.frozen_cache_dir
            self._caches[name] = VectorCache.for_glosses() if is_shared else VectorCache(self.args.frozen_cache_dir)
        return self._caches[name]


def _large_batches(processor: WSDProcessor, examples: list[Example]) -> Iterator[Mapping[str, Tensor]]:
    items = [item for example in examples for item in example]
    for start in range(0, len(items), _ITEMS_AT_ONCE):
        yield processor.collate(items[start : start + _ITEMS_AT_ONCE])
