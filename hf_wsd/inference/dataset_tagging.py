"""Adding a column of results to a `datasets` dataset."""

import logging
from collections.abc import Mapping
from typing import Any

from transformers import Pipeline

from ..corpora import parse_record
from ..errors import WSDError, suggestion
from ..output.schema import Result, result_feature

logger = logging.getLogger(__name__)

_ROWS_AT_ONCE = 256
_ROWS_FOR_TYPES = 1000


def tag_dataset(wsd: Pipeline, dataset: Any, column: str, output_column: str, top_k: int | None, **options: Any) -> Any:
    """Implement `WordSenseDisambiguationPipeline.tag_dataset`, which describes the arguments."""
    from datasets import Dataset, Features  # Tagging a string does not wait for this import.

    if isinstance(dataset, Mapping):
        splits = {key: tag_dataset(wsd, rows, column, output_column, top_k, **options) for key, rows in dataset.items()}
        return type(dataset)(splits)  # type: ignore[call-arg]
    # A streamed dataset may not know its features, so they are inferred from its first rows.
    features = dataset.features or Dataset.from_list(list(dataset.take(_ROWS_FOR_TYPES))).features
    if column not in features:
        raise WSDError(f"The dataset has no column {column!r}, only {list(features)}.{suggestion(column, features)}")
    if output_column in features:
        raise WSDError(f"The dataset already has a column {output_column!r}. Choose another output_column.")
    if options.get("num_proc") and wsd.model.device.type != "cpu":
        logger.warning(f"The model is on {wsd.model.device}, which forked processes cannot use, so one process tags.")
        del options["num_proc"]
    has_targets = "targets" in features and column in ("text", "tokens")
    return dataset.map(
        _tag_rows,
        input_columns=[column, "targets"] if has_targets else [column],
        fn_kwargs={"wsd": wsd, "output_column": output_column, "top_k": top_k},
        features=Features({**features, output_column: result_feature(top_k is not None, has_targets)}),
        batched=True,
        with_indices=True,
        **{"batch_size": _ROWS_AT_ONCE} | options,
    )


def _tag_rows(*columns: Any, wsd: Pipeline, output_column: str, top_k: int | None) -> dict[str, list[list[Result]]]:
    records = []
    for text, *targets, number in zip(*columns, strict=True):
        raw = {"tokens": text} if isinstance(text, list) else {"text": "" if text is None else text}
        records.append(parse_record(raw | {"targets": targets[0] if targets else None}, f"row {number}"))
    results = wsd(records, top_k=top_k, progress=False)
    if len(columns) > 2:
        results = [[item | {"id": str(item["id"]) if "id" in item else None} for item in row] for row in results]
    return {output_column: results}
