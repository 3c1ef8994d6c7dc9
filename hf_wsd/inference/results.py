"""A prediction as the plain data that users get."""

from ..corpora import Record
from ..inventory import Sense
from ..output.schema import SENSE_TYPES, Result
from .prediction import Prediction


def as_result(record: Record, prediction: Prediction, top_k: int | None) -> Result:
    resolved, ranked = prediction.resolved, prediction.ranked()
    target = resolved.target
    result: Result = {} if target.id is None else {"id": target.id}
    result |= {"word": record.text[target.start : target.end], "start": target.start, "end": target.end}
    result |= {"lemma": resolved.lemma, "pos": resolved.pos}
    result |= _sense_fields(*ranked[0]) if ranked else dict.fromkeys(SENSE_TYPES)
    result["wordnet_offset"] = ranked[0][0].wordnet_offset if ranked else None
    if top_k is not None:
        result["candidates"] = [_sense_fields(sense, score) for sense, score in ranked[:top_k]]
    return result


def _sense_fields(sense: Sense, score: float) -> Result:
    return {"sense": sense.key, "synset": sense.synset, "definition": sense.definition, "score": score}
