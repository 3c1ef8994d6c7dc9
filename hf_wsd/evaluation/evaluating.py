"""From key files, or from a model and a corpus, to scored instances."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..corpora import load_corpus, read_keys
from ..corpora.loading import PASSAGE_WORDS
from ..corpora.raganato import default_key_file
from ..corpora.records import parse_records, source_of
from ..errors import WSDError
from ..files import StrPath
from ..inference import Predictor
from ..inventory import SenseInventory
from ..processing.gold import align_with_gold
from .report import Instance, build_report, set_named_in

logger = logging.getLogger(__name__)


def score_files(gold_file: StrPath, predicted_file: StrPath, **report_options: Any) -> dict[str, Any]:
    """Return the report for one key file against another. `report_options` go to `build_report`."""
    gold, predicted = read_keys(gold_file), read_keys(predicted_file, allow_unanswered=True)
    for file, keys in ((gold_file, gold), (predicted_file, predicted)):
        if not keys:
            raise WSDError(f"{file}: there are no keys in this file.")
    if gold.keys().isdisjoint(predicted):
        raise WSDError(
            f"{predicted_file} shares no id with {gold_file}: "
            f"one starts with {next(iter(predicted))!r} and the other with {next(iter(gold))!r}."
        )
    wordnet = SenseInventory.wordnet()
    for file, keys in ((gold_file, gold), (predicted_file, predicted)):
        lacking = [key for target_id in gold for key in keys.get(target_id, ()) if "%" in key and key not in wordnet]
        if lacking:
            logger.warning(f"{file}: {len(lacking):,} keys are not in {wordnet.name}, for example {lacking[0]!r}.")
    return build_report(
        [
            Instance.from_keys(senses, predicted.get(target_id, ()), wordnet, set_named_in(target_id))
            for target_id, senses in gold.items()
        ],
        **report_options,
    )


def predict_instances(
    predictor: Predictor, corpus: Iterable[Any], raw_text: bool = False, **options: Any
) -> list[Instance]:
    """Tag a corpus and return an instance for each target that has a gold sense.

    Args:
        raw_text: Give the model the text alone. A target is answered only if its exact span is found.
        options: Passed to `Predictor.predict`.
    """
    resolver = predictor.processor.resolver
    records = [record for record in parse_records(corpus) if any(target.gold for target in record.targets or ())]
    if not records:
        raise WSDError(
            f'There is nothing to evaluate in {source_of(corpus) or "this data"}: no target has a "gold" sense.'
        )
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
                answers = tuple(sense.key for sense, _ in ranked[:1])
                candidates = tuple(sense.key for sense in truth.senses)
                shares = [share for sense, share in ranked if sense.key in target.gold]
                scores = (sum(shares) if shares else None, ranked[0][1] if ranked else None)
                instances.append(
                    Instance(target.gold, answers, truth.pos, candidates, set_named_in(target.id), *scores)
                )
    return instances


def load_test_sets(paths: Sequence[StrPath], raw_text: bool = False) -> dict[Path, Any]:
    """Load files, and the `.data.xml` files under folders. For raw text each sentence is a record."""
    return {
        file: load_corpus(file, key_file=_key_file(file), max_words=0 if raw_text else PASSAGE_WORDS)
        for file in _files(paths)
    }


def evaluate_files(
    predictor: Predictor,
    corpora: dict[Path, Any],
    raw_text: bool = False,
    progress: bool | None = None,
    **report_options: Any,
) -> dict[str, Any]:
    """Return one report over the result of `load_test_sets`. A set that two files hold is counted once."""
    sets: dict[str, list[Instance]] = {}
    for file, corpus in corpora.items():
        own: dict[str, list[Instance]] = {}
        for instance in predict_instances(predictor, corpus, raw_text, progress=progress):
            own.setdefault(instance.test_set or file.stem.removesuffix(".data"), []).append(instance)
        for name, instances in own.items():
            if name not in sets:
                sets[name] = instances
            elif [instance.gold for instance in instances] != [instance.gold for instance in sets[name]]:
                sets[f"{name} ({file})"] = instances
    named = [replace(instance, test_set=name) for name, members in sets.items() for instance in members]
    return build_report(named, **report_options)


def _files(paths: Sequence[StrPath]) -> Iterator[Path]:
    for path in map(Path, paths):
        files = sorted(path.rglob("*.data.xml")) if path.is_dir() else [path]
        if not files:
            raise WSDError(f"{path}: there is no .data.xml file in this folder.")
        yield from files


def _key_file(file: Path) -> Path | None:
    return default_key_file(file) if file.suffix.lower() == ".xml" else None
