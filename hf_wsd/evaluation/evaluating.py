"""From key files, or from a model and a corpus, to scored instances."""

import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from ..corpora import Record, read_keys
from ..corpora.records import parse_records, source_of
from ..errors import WSDError
from ..files import StrPath
from ..inference import Prediction, Predictor
from ..inventory import Sense, SenseInventory
from ..targets.finder import TargetFinder
from ..targets.gold import align_with_gold
from ..targets.resolver import ResolvedTarget, TargetResolver
from .report import Instance, build_report, sense_keys, set_named_in

logger = logging.getLogger(__name__)

_WORDNET_NAME = re.compile(r"%|\.[nvars]\.\d+$")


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
    if lacking := [key for keys in senses for key in keys if _WORDNET_NAME.search(key) and not inventory.find(key)]:
        logger.warning(f"{file}: {len(lacking):,} keys are not in {inventory.name}, for example {lacking[0]!r}.")


def gold_instances(resolver: TargetResolver, corpus: Iterable[Any]) -> list[Instance]:
    """Return an unanswered instance for each target that has a gold sense."""
    records = align_with_gold(_labelled(corpus), resolver)
    return [instance for record in records for instance in _unanswered(resolver, record).values()]


def key_instances(file: StrPath, inventory: SenseInventory, corpus: Iterable[Any]) -> list[Instance]:
    """Return `gold_instances` with a key file's answers."""
    instances = gold_instances(TargetResolver(inventory, TargetFinder.load()), corpus)
    source = source_of(corpus) or "this data"
    ids = [str(instance.id) for instance in instances]
    if len(set(ids)) < len(ids) or any(instance.id is None for instance in instances):
        raise WSDError(f"{source}: to be scored against a key file, each target needs an id of its own.")
    answers = _read_answers(file, ids, source, inventory)

    def answered(instance: Instance) -> Instance:
        lemmas = [sense.lemma for sense in instance.senses]
        keys = sense_keys(answers.get(str(instance.id), ()), inventory, lemmas)
        return _answered(instance, keys, [inventory[key] for key in keys if key in inventory])

    return list(map(answered, instances))


def _labelled(corpus: Iterable[Any]) -> list[Record]:
    records = [record for record in parse_records(corpus) if any(target.gold for target in record.targets or ())]
    if not records:
        raise WSDError(
            f'There is nothing to evaluate in {source_of(corpus) or "this data"}: no target has a "gold" sense.'
        )
    return records


def _unanswered(resolver: TargetResolver, record: Record) -> dict[int, Instance]:
    """Return a record's instances, by their targets' indices."""

    def instance(text: str, truth: ResolvedTarget) -> Instance:
        target, candidates = truth.target, tuple(sense.key for sense in truth.senses)
        details = {"id": target.id, "place": (text, target.start, target.end), "senses": truth.senses}
        return Instance(target.gold, (), truth.pos, candidates, set_named_in(target.id), **details)

    truths = resolver.resolve(record) if record.targets else ()
    return {index: instance(record.text, truth) for index, truth in enumerate(truths) if truth.target.gold}


def _answered(instance: Instance, answers: Sequence[str], senses: Sequence[Sense], **scores: Any) -> Instance:
    return replace(instance, answers=tuple(answers), senses=(*senses, *instance.senses), **scores)


def _at_the_same_spans(record: Record, found: list[Prediction]) -> Sequence[Prediction | None]:
    by_span = {(prediction.resolved.target.start, prediction.resolved.target.end): prediction for prediction in found}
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
    found = (predictions for _, predictions in predictor.predict(inputs, **options))
    aligned = align_with_gold(records, predictor.processor.resolver)
    tagged = (
        (record, _at_the_same_spans(record, predictions) if raw_text else predictions)
        for record, predictions in zip(aligned, found, strict=True)
    )
    return answered_instances(predictor.processor.resolver, tagged)


def answered_instances(
    resolver: TargetResolver, tagged: Iterable[tuple[Record, Sequence[Prediction | None]]]
) -> list[Instance]:
    """Return an instance for each target that has a gold sense. The records come from `align_with_gold`."""
    instances = []
    for record, predictions in tagged:
        for index, instance in _unanswered(resolver, record).items():
            prediction = predictions[index]
            if prediction and (ranked := prediction.ranked()):
                (best, score), shares = ranked[0], [share for sense, share in ranked if sense.key in instance.gold]
                gold_probability = sum(shares) if shares else None
                instance = _answered(instance, [best.key], [best], score=score, gold_probability=gold_probability)
            instances.append(instance)
    return instances
