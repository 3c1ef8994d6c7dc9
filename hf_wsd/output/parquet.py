"""Results as Parquet."""

import itertools
import json
from collections.abc import Iterable
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from .jobs import Row, further_fields, given_targets
from .schema import result_feature

_ROWS_IN_A_GROUP = 2000
_TYPES = {str: pa.string(), bool: pa.bool_(), int: pa.int64(), float: pa.float64()}


def write_parquet(file: BinaryIO, rows: Iterable[Row]) -> None:
    """Write the user's columns and `targets`. It reads `rows` twice, since the first rows cannot tell every type.

    A column that holds lists, objects or values of several types is written as JSON text.
    """
    from datasets import Features, List, Value  # Other formats do not wait for this import.

    kinds: dict[str, set[type]] = {"text": {str}}
    has_candidates = has_further = False
    for raw, results in rows:
        has_candidates = has_candidates or any("candidates" in result for result in results)
        has_further = has_further or any(_labels(target)["given"] for target in given_targets(raw, results))
        for name, value in raw.items():
            kinds.setdefault(name, set()).update(() if value is None else (_kind(value),))
    kinds.pop("targets", None)
    types = {name: _arrow_type(column_kinds) for name, column_kinds in kinds.items()}
    target = result_feature(has_candidates, ids=True).feature | {"gold": List(Value("string"))}
    target |= {"given": Value("string")} if has_further else {}
    fields = [(name, arrow_type or pa.string()) for name, arrow_type in types.items()]
    schema = pa.schema([*fields, *Features({"targets": List(target)}).arrow_schema])

    def cells(raw: dict[str, Any], results: list[dict[str, Any]]) -> dict[str, Any]:
        targets = [result | _labels(given) for given, result in zip(given_targets(raw, results), results, strict=True)]
        kept = {name: raw[name] for name in types if raw.get(name) is not None}
        plain = {name: value if types[name] else json.dumps(value, ensure_ascii=False) for name, value in kept.items()}
        # Arrow refuses half of a surrogate pair. One character in its place keeps the offsets right.
        return json.loads(json.dumps(plain | {"targets": targets}, ensure_ascii=False).encode(errors="replace"))

    remaining = iter(rows)
    with pq.ParquetWriter(file, schema) as writer:
        while group := [cells(*row) for row in itertools.islice(remaining, _ROWS_IN_A_GROUP)]:
            writer.write_table(pa.Table.from_pylist(group, schema))


def _kind(value: Any) -> type:
    return object if type(value) is int and abs(value) >= 2**63 else type(value)


def _arrow_type(kinds: set[type]) -> pa.DataType | None:
    return _TYPES.get(next(iter(kinds), str)) if len(kinds) < 2 else None


def _labels(target: dict[str, Any]) -> dict[str, Any]:
    gold = target.get("gold")
    labels = {"gold": [gold] if isinstance(gold, str) else gold, "given": further_fields(target, ("id", "gold"))}
    return labels if target.get("id") is None else labels | {"id": str(target["id"])}
