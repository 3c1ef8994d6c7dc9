"""From key files, or from a model and a corpus, to scored instances."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..corpora import Record, load_corpus, read_keys
from ..corpora.loading import PASSAGE_WORDS
from ..corpora.raganato import default_key_file
from ..corpora.records import parse_records, source_of
from ..errors import WSDError
from ..files import StrPath
from ..inference import Predictor
from ..inventory import Sense, SenseInventory
from ..processing.gold import align_with_gold
from ..processing.target_finder import TargetFinder
from ..processing.targets import ResolvedTarget, TargetResolver
from .report import Instance, build_report, set_named_in

logger = logging.getLogger(__name__)


def score_files(gold_file: StrPath, predicted_file: StrPath, **report_options: Any) -> dict[str, Any]:
    """Return the report for one key file against another. `report_options` go to `build_report`."""
    gold, wordnet = read_keys(gold_file), SenseInventory.wordnet()
    if not gold:
        raise WSDError(f"{gold_file}: there are no keys in this file.")
    _warn_of_unknown(gold_file, gold.values(), wordnet)
    predicted = _read_answers(predicted_file, list(gold), gold_file, wordnet)
    return build_report(
        [
            Instance.from_keys(senses, predicted.get(target_id, ()), wordnet, set_named_in(target_id))
            for target_id, senses in gold.items()
        ],
        **report_options,
    )


def _read_answers(file: StrPath, ids: list[str], ids_from: StrPath, inventory: SenseInventory) -> dict[str, list[str]]:
    answers = read_keys(file, allow_unanswered=True)
    if not answers:
        raise WSDError(f"{file}: there are no keys in this file.")
    if answers.keys().isdisjoint(ids):
        raise WSDError(
            f"{file} shares no id with {ids_from}: "
            f"one starts with {next(iter(answers))!r} and the other with {ids[0]!r}."
        )
    _warn_of_unknown(file, (answers.get(target_id, ()) for target_id in ids), inventory)
    return answers


def _warn_of_unknown(file: StrPath, senses: Iterable[Sequence[str]], inventory: SenseInventory) -> None:
    if lacking := [key for keys in senses for key in keys if "%" in key and key not in inventory]:
        logger.warning(f"{file}: {len(lacking):,} keys are not in {inventory.name}, for example {lacking[0]!r}.")


def gold_instances(resolver: TargetResolver, corpus: Iterable[Any]) -> list[Instance]:
    """Return an unanswered instance for each target that has a gold sense."""
    records = align_with_gold(_labelled(corpus), resolver)
    return [_unanswered(own, truth) for own in records for truth in resolver.resolve(own) if truth.target.gold]


def key_instances(file: StrPath, inventory: SenseInventory, corpus: Iterable[Any]) -> list[Instance]:
    """Return `gold_instances` with a key file's answers."""
    instances = gold_instances(TargetResolver(inventory, TargetFinder.load()), corpus)
    source = source_of(corpus) or "this data"
    ids = [str(own.id) for own in instances]
    if len(set(ids)) < len(ids) or any(own.id is None for own in instances):
        raise WSDError(f"{source}: to be scored against a key file, each target needs an id of its own.")
    answers = _read_answers(file, ids, source, inventory)
    return [
        _answered(own, keys := answers.get(str(own.id), ()), [inventory[key] for key in keys if key in inventory])
        for own in instances
    ]


def _labelled(corpus: Iterable[Any]) -> list[Record]:
    records = [record for record in parse_records(corpus) if any(target.gold for target in record.targets or ())]
    if not records:
        raise WSDError(
            f'There is nothing to evaluate in {source_of(corpus) or "this data"}: no target has a "gold" sense.'
        )
    return records


def _unanswered(record: Record, truth: ResolvedTarget) -> Instance:
    target, candidates = truth.target, tuple(sense.key for sense in truth.senses)
    details = {"id": target.id, "place": (record.text, target.start, target.end), "senses": truth.senses}
    return Instance(target.gold, (), truth.pos, candidates, set_named_in(target.id), **details)


def _answered(instance: Instance, answers: Sequence[str], senses: Sequence[Sense], **scores: Any) -> Instance:
    return replace(instance, answers=tuple(answers), senses=(*senses, *instance.senses), **scores)


def predict_instances(
    predictor: Predictor, corpus: Iterable[Any], raw_text: bool = False, **options: Any
) -> list[Instance]:
    """Tag a corpus and return an instance for each target that has a gold sense.

    Args:
        raw_text: Give the model the text alone. A target is answered only if its exact span is found.
        options: Passed to `Predictor.predict`.
    """
    resolver, records = predictor.processor.resolver, _labelled(corpus)
    aligned = align_with_gold(records, resolver)
    inputs = [replace(record, targets=None) for record in records] if raw_text else records
    instances = []
    for record, (_, predictions) in zip(aligned, predictor.predict(inputs, **options), strict=True):
        by_span = {(found.resolved.target.start, found.resolved.target.end): found for found in predictions}
        for index, truth in enumerate(resolver.resolve(record)):
            target = truth.target
            if target.gold:
                prediction = by_span.get((target.start, target.end)) if raw_text else predictions[index]
                ranked = prediction.ranked() if prediction else []
                shares = [share for sense, share in ranked if sense.key in target.gold]
                scores = {
                    "gold_probability": sum(shares) if shares else None,
                    "score": ranked[0][1] if ranked else None,
                }
                best = [sense for sense, _ in ranked[:1]]
                instances.append(_answered(_unanswered(record, truth), [own.key for own in best], best, **scores))
    return instances


def load_test_sets(paths: Sequence[StrPath], raw_text: bool = False) -> dict[Path, Any]:
    """Load files, and the `.data.xml` files under folders. For raw text each sentence is a record."""
    return {
        file: load_corpus(file, key_file=_key_file(file), max_words=0 if raw_text else PASSAGE_WORDS)
        for file in _files(paths)
    }


def instances_by_set(files: Mapping[Path, list[Instance]]) -> list[Instance]:
    """Join the instances of several files, each with its set's name. A set that two files hold is counted once."""
    sets: dict[str, list[Instance]] = {}
    for file, all_of_file in files.items():
        own: dict[str, list[Instance]] = {}
        for instance in all_of_file:
            own.setdefault(instance.test_set or file.stem.removesuffix(".data"), []).append(instance)
        for name, instances in own.items():
            if name not in sets:
                sets[name] = instances
            elif [instance.gold for instance in instances] != [instance.gold for instance in sets[name]]:
                sets[f"{name} ({file})"] = instances
    return [replace(instance, test_set=name) for name, members in sets.items() for instance in members]


def _files(paths: Sequence[StrPath]) -> Iterator[Path]:
    for path in map(Path, paths):
        files = sorted(path.rglob("*.data.xml")) if path.is_dir() else [path]
        if not files:
            raise WSDError(f"{path}: there is no .data.xml file in this folder.")
        yield from files


def _key_file(file: Path) -> Path | None:
    return default_key_file(file) if file.suffix.lower() == ".xml" else None
