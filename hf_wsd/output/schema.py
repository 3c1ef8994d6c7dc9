"""The fields of a result, and their Arrow types."""

from typing import Any

Result = dict[str, Any]

SENSE_TYPES = {"sense": "string", "synset": "string", "definition": "string", "score": "float64"}
#: The fields that every result has.
RESULT_TYPES = {"word": "string", "start": "int64", "end": "int64", "lemma": "string", "pos": "string"}
RESULT_TYPES |= SENSE_TYPES | {"wordnet_offset": "string"}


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
        fields["candidates"] = List({name: Value(kind) for name, kind in SENSE_TYPES.items()})
    return List(fields)
