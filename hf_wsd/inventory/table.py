"""An inventory as an Arrow table, with a row for each sense, and as a Parquet file. `docs/data.md` has the format."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..errors import WSDError
from ..files import FORMAT_VERSION, StrPath, check_format_version, replacing
from .morphology import Exceptions
from .pos import normalize_pos
from .sense import Sense, normalize_lemma

_WORDS = pa.list_(pa.string())
SENSE_FIELDS = {
    "key": pa.string(),
    "lemma": pa.string(),
    "definition": pa.string(),
    "pos": pa.string(),
    "synset": pa.string(),
    "offset": pa.int32(),
    "examples": _WORDS,
    "synonyms": _WORDS,
    "hypernyms": _WORDS,
    "count": pa.int32(),
    "lexicographer_file": pa.int32(),
}
_METADATA_KEY = b"hf_wsd"


def table_of(senses: Sequence[Sense]) -> pa.Table:
    """Return a table with no metadata."""
    columns = {field: [getattr(sense, field) for sense in senses] for field in SENSE_FIELDS}
    columns["lemma"] = [normalize_lemma(sense.lemma) for sense in senses]
    columns["pos"] = [sense.pos and normalize_pos(sense.pos) for sense in senses]
    columns["synonyms"] = [sense.synonyms or (sense.lemma,) * sense.lemma.isupper() for sense in senses]
    columns["rank"] = []
    seen: set[tuple[str, str, str | None]] = set()
    definitions: dict[str, str] = {}
    ranks: dict[str, int] = {}
    for sense, lemma, pos in zip(senses, columns["lemma"], columns["pos"], strict=True):
        first_definition = definitions.setdefault(sense.key, sense.definition)
        if (sense.key, lemma, pos) in seen or first_definition != sense.definition:
            raise WSDError(f"The sense {sense.key!r} is in the inventory twice.")
        seen.add((sense.key, lemma, pos))
        ranks[lemma] = ranks.get(lemma, 0) + 1
        columns["rank"].append(ranks[lemma])
    # Synonyms side by side compress well; `rank` keeps the order of a lemma's senses.
    table = pa.Table.from_pydict(columns, pa.schema(SENSE_FIELDS | {"rank": pa.int32()}))
    return table.sort_by([("pos", "ascending"), ("offset", "ascending")])


def sense_of(row: dict[str, Any]) -> Sense:
    fields: list[Any] = [tuple(row[name]) if kind is _WORDS else row[name] for name, kind in SENSE_FIELDS.items()]
    return Sense(*fields)


def with_metadata(table: pa.Table, name: str, notice: str, exceptions: Exceptions, language: str) -> pa.Table:
    fields = {"format_version": FORMAT_VERSION, "name": name, "notice": notice, "exceptions": exceptions}
    return table.replace_schema_metadata({_METADATA_KEY: json.dumps(fields | {"language": language})})


def metadata_of(table: pa.Table) -> dict[str, Any]:
    metadata = json.loads(table.schema.metadata[_METADATA_KEY])
    check_format_version(metadata["format_version"], f"The inventory {metadata.get('name')!r}")
    return metadata


def with_column(table: pa.Table, name: str, column: Any) -> pa.Table:
    return table.set_column(table.column_names.index(name), name, column)


def table_digest(table: pa.Table) -> str:
    """Hash the values, and not how Arrow lays them out, which saving and loading changes."""
    digest = hashlib.sha256(table.schema.metadata[_METADATA_KEY])
    for column in table.columns:
        for values in (pc.list_value_length(column), pc.list_flatten(column)) if column.type.num_fields else (column,):
            texts = pc.fill_null(values.cast(pa.string()), "\x1e").combine_chunks()
            digest.update(pc.binary_join(pa.ListArray.from_arrays([0, len(texts)], texts), "\x1f")[0].as_buffer())
    return digest.hexdigest()


def read_parquet(path: StrPath) -> pa.Table:
    table = pq.ParquetFile(path).read()
    return with_column(table, "lemma", pc.coalesce(table["lemma"], _lemmas_in_keys(table)))


def write_parquet(table: pa.Table, path: StrPath, compression_level: int) -> None:
    """A lemma that its key spells is left out, which saves an eighth of WordNet's size."""
    lemmas = pc.if_else(pc.equal(table["lemma"], _lemmas_in_keys(table)), None, table["lemma"])
    with replacing(path) as temporary:
        pq.write_table(
            with_column(table, "lemma", lemmas),
            temporary,
            compression="zstd",
            compression_level=compression_level,
            use_dictionary=False,
            column_encoding={"offset": "DELTA_BINARY_PACKED", "definition": "DELTA_LENGTH_BYTE_ARRAY"},
            data_page_size=1 << 24,
            max_rows_per_page=1 << 20,
        )


def _lemmas_in_keys(table: pa.Table) -> pa.ChunkedArray:
    return pc.list_element(pc.split_pattern(table["key"], "%", max_splits=1), 0)
