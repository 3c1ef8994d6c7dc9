"""Reading JSON Lines: one record on each line."""

from collections.abc import Iterable, Iterator
from typing import Any

from ..files import StrPath, json_objects, read_lines
from .records import Record, parse_record
from .sheets import NO_SENSE, corrected_reading


def jsonl_records(lines: Iterable[str], path: StrPath) -> Iterator[tuple[dict[str, Any], Record]]:
    """Yield each line as it was written and as a checked record."""
    for number, raw in json_objects(lines, path):
        yield raw, parse_record(raw, f"{path}, line {number}")


def labelled_jsonl_records(path: StrPath) -> Iterator[tuple[dict[str, Any], Record]]:
    """Yield a file's records. If it is `hf-wsd tag`'s output and has no gold sense, each `sense` counts as gold."""
    rows = list(jsonl_records(read_lines(path), path))
    has_gold = any(target.gold for _, record in rows for target in record.targets or ())
    for raw, record in rows:
        if not has_gold and any("wordnet_offset" in target for target in raw.get("targets") or ()):
            record = parse_record(raw | {"targets": list(map(_as_label, raw["targets"]))}, record.where)
        yield raw, record


def _as_label(result: dict[str, Any]) -> dict[str, Any]:
    sense, candidates = result.get("sense"), result.get("candidates")
    if candidates and isinstance(candidates[0], dict) and "score" in candidates[0]:  # The best few, from `top_k`.
        result = result | {"candidates": (result.get("given") or {}).get("candidates")}
    if result.get("no_sense") or (isinstance(sense, str) and sense.strip().lower() == NO_SENSE):
        return result | {"no_sense": True}
    return result | {"gold": sense or None} | corrected_reading(sense)
