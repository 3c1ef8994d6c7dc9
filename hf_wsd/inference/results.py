"""A prediction as the plain data that users get, and its Arrow type."""

from typing import Any

from ..corpora import Record
from ..inventory import Sense
from .prediction import Prediction

Result = dict[str, Any]

_SENSE_TYPES = {"sense": "string", "synset": "string", "definition": "string", "score": "float64"}
#: The fields that every result has.
RESULT_TYPES = {"word": "string", "start": "int64", "end": "int64", "lemma": "string", "pos": "string"}
RESULT_TYPES |= _SENSE_TYPES | {"wordnet_offset": "string"}


def as_result(record: Record, prediction: Prediction, top_k: int | None) -> Result:
    resolved, ranked = prediction.resolved, prediction.ranked()
    target = resolved.target
    result: Result = {} if target.id is None else {"id": target.id}
    result |= {"word": record.text[target.start : target.end], "start": target.start, "end": target.end}
    result |= {"lemma": resolved.lemma, "pos": resolved.pos}
    result |= _sense_fields(*ranked[0]) if ranked else dict.fromkeys(_SENSE_TYPES)
    result["wordnet_offset"] = ranked[0][0].wordnet_offset if ranked else None
    if top_k is not None:
        result["candidates"] = [_sense_fields(sense, score) for sense, score in ranked[:top_k]]
    return result


def _sense_fields(sense: Sense, score: float) -> Result:
    return {"sense": sense.key, "synset": sense.synset, "definition": sense.definition, "score": score}


def result_feature(candidates: bool = False, ids: bool = False) -> Any:
    """Return the `datasets` feature of one input's results.

    Arrow cannot infer it from rows that have no target or no synset, so pass it to `Dataset.map`.

    Args:
        candidates: The results were made with `top_k`.
        ids: The targets have ids.
    """
    from datasets import List, Value  # Tagging a string does not wait for this import.

    fields: dict[str, Any] = {"id": Value("string")} if ids else {}
    fields |= {name: Value(kind) for name, kind in RESULT_TYPES.items()}
    if candidates:
        fields["candidates"] = List({name: Value(kind) for name, kind in _SENSE_TYPES.items()})
    return List(fields)
