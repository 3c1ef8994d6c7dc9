"""From key files, or from a model and a corpus, to scored instances."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..corpora import Record, read_keys
from ..corpora.records import parse_records, source_of
from ..errors import WSDError
from ..files import StrPath
from ..inference import Prediction, Predictor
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
    return [instance for own in _unanswered(resolver, _labelled(corpus)) for instance in own.values()]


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


def _unanswered(resolver: TargetResolver, records: list[Record]) -> Iterator[dict[int, Instance]]:
    """Yield each record's instances, by their targets' indices."""

    def instance(text: str, truth: ResolvedTarget) -> Instance:
        target, candidates = truth.target, tuple(sense.key for sense in truth.senses)
        details = {"id": target.id, "place": (text, target.start, target.end), "senses": truth.senses}
        return Instance(target.gold, (), truth.pos, candidates, set_named_in(target.id), **details)

    for record in align_with_gold(records, resolver):
        yield {i: instance(record.text, truth) for i, truth in enumerate(resolver.resolve(record)) if truth.target.gold}


def _answered(instance: Instance, answers: Sequence[str], senses: Sequence[Sense], **scores: Any) -> Instance:
    return replace(instance, answers=tuple(answers), senses=(*senses, *instance.senses), **scores)


def _at_the_same_spans(record: Record, found: list[Prediction]) -> Sequence[Prediction | None]:
    by_span = {(own.resolved.target.start, own.resolved.target.end): own for own in found}
    return [by_span.get((target.start, target.end)) for target in record.targets or ()]


def predict_instances(
    predictor: Predictor, corpus: Iterable[Any], raw_text: bool = False, **options: Any
) -> list[Instance]:
    """Tag a corpus and return an instance for each target that has a gold sense.

    Args:
        raw_text: Give the model the text alone. A target is answered only if its exact span is found.
        options: Passed to `Predictor.predict`.
    """
    records = _labelled(corpus)
    inputs = [replace(record, targets=None) for record in records] if raw_text else records
    unanswered = _unanswered(predictor.processor.resolver, records)
    instances = []
    for record, own, (_, found) in zip(records, unanswered, predictor.predict(inputs, **options), strict=True):
        predictions = _at_the_same_spans(record, found) if raw_text else found
        for index, instance in own.items():
            prediction = predictions[index]
            if prediction and (ranked := prediction.ranked()):
                (best, score), shares = ranked[0], [share for sense, share in ranked if sense.key in instance.gold]
                gold_probability = sum(shares) if shares else None
                instance = _answered(instance, [best.key], [best], score=score, gold_probability=gold_probability)
            instances.append(instance)
    return instances
