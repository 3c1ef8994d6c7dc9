"""`load_corpus`: any supported corpus as a `datasets.Dataset` of records."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from ..errors import WSDError
from ..files import JSONL_SUFFIXES, StrPath, content_suffix, read_lines
from ..inventory.omw import OMW_SUFFIX
from ..tables import TABLE_SUFFIXES
from .corrections import Corrections, read_corrections
from .jsonl import jsonl_records, labelled_jsonl_records
from .labelled_tables import labelled_records
from .omw_examples import read_omw_examples
from .plain_text import text_records
from .raganato import default_key_file, read_raganato
from .records import Record, parse_record, source_of
from .semcor import read_semcor
from .table_records import table_records

if TYPE_CHECKING:
    from datasets import Dataset

#: Keeps nearly every passage inside one window of the default model.
PASSAGE_WORDS = 100


def load_corpus(
    source: StrPath,
    *,
    key_file: StrPath | None = None,
    max_words: int = PASSAGE_WORDS,
    names: bool = True,
    corrections: StrPath | Corrections | None = None,
) -> "Dataset":
    """Read a corpus into a dataset with the columns `id`, `document`, `text` and `targets`.

    Args:
        source: `"semcor"`, a Raganato `.data.xml` file, a JSON Lines file, a labelled CSV or TSV file, or an Open
            Multilingual Wordnet `.tab` file, for its example sentences.
        key_file: The gold keys of an XML file. By default the `.gold.key.txt` beside it, if there is one.
        max_words: SemCor's and XML files' sentences are joined into passages of up to this many tokens,
            never across documents. 0 gives one sentence a record. Other records stay as they are.
        names: Keep SemCor's names, which it tags as `person`, `group` or `location`, as targets.
        corrections: For SemCor: a table of new senses for some of its words.
    """
    # Imported here so that tagging does not wait for it.
    from datasets import Dataset, Features, List, Value

    suffix = content_suffix(source)
    rows: Iterable[dict[str, Any]]
    if str(source).lower() == "semcor":
        table = read_corrections(corrections) if isinstance(corrections, str | os.PathLike) else corrections
        rows = read_semcor(max_words, names, table or {})
    elif corrections is not None:
        raise WSDError(f"{source}: corrections are for SemCor, which cannot be edited. Edit this file itself.")
    elif suffix == ".xml":
        if key_file is None and default_key_file(source).exists():
            key_file = default_key_file(source)
        rows = read_raganato(source, key_file, max_words)
    elif suffix in JSONL_SUFFIXES:
        rows = (_row(raw, record) for raw, record in labelled_jsonl_records(source))
    elif suffix in TABLE_SUFFIXES:
        rows = (_row(raw, record) for raw, record in labelled_records(source))
    elif suffix == OMW_SUFFIX:
        rows = read_omw_examples(source)
    else:
        raise WSDError(f'{source}: expected "semcor", or a Raganato .data.xml, .jsonl, .csv, .tsv or .tab file.')

    text, integer = Value("string"), Value("int64")
    candidate = {"sense": text, "definition": text, "examples": List(text)}
    target = {"id": text, "start": integer, "end": integer, "lemma": text, "pos": text}
    target |= {"gold": List(text), "candidates": List(candidate), "in_counts": Value("bool"), "no_sense": Value("bool")}
    features = Features({"id": text, "document": text, "text": text, "targets": List(target)})
    rows = list(rows)
    if not rows:
        raise WSDError(f"{source}: there are no records in this file.")
    dataset = Dataset.from_dict({name: [row.get(name) for row in rows] for name in features}, features)
    dataset.info.dataset_name = str(source)  # Lets later messages name the file.
    return dataset


def _row(raw: dict[str, Any], record: Record) -> dict[str, Any]:
    def text(value: Any) -> str | None:
        return None if value is None else str(value)

    targets = record.targets and [asdict(target) | {"id": text(target.id)} for target in record.targets]
    return {
        "id": text(raw.get("id")),
        "document": text(raw.get("document")),
        "text": record.text,
        "targets": targets,
    }


def read_inputs(path: StrPath, join_lines: bool = True) -> Iterator[tuple[dict[str, Any], Record]]:
    """Yield the records of a file to tag, each as it was written and as checked.

    The file's suffix says whether it is XML, a table, JSON Lines or text. Standard input, `-`, is JSON Lines if it
    starts with `{"`. Text and JSON Lines are read as they are needed, and the others whole.
    """
    suffix = content_suffix(path)
    if suffix == ".xml":
        for index, row in enumerate(read_raganato(path, None, PASSAGE_WORDS)):
            yield row, parse_record(row, f"{path}, record {index}")
        return
    if suffix in TABLE_SUFFIXES:
        yield from table_records(path)
        return
    lines, ahead = itertools.tee(read_lines(path))
    first = next(filter(str.strip, ahead), "")
    del ahead  # Or it would hold every line that is read.
    if suffix in JSONL_SUFFIXES or (path == "-" and re.match(r'\s*\{\s*("|$)', first)):
        yield from jsonl_records(lines, path)
    else:
        for row in text_records(lines, join_lines):
            yield row, parse_record(row, f"{path}, line {row['line']}")


def with_records(corpus: "Dataset", records: Iterable[dict[str, Any]]) -> "Dataset":
    """Return a corpus from `load_corpus` with further records after its own."""
    from datasets import Dataset, concatenate_datasets

    rows = [_row(raw, parse_record(raw)) for raw in records]
    if not rows:
        return corpus
    joined = concatenate_datasets([corpus, Dataset.from_list(rows, corpus.features)])
    joined.info.dataset_name = source_of(corpus)
    return joined


def hold_out_documents(corpus: "Dataset", documents: Iterable[str]) -> tuple["Dataset", "Dataset"]:
    """Split a corpus into the rest and the named documents, such as `["brown1/br-a01"]`."""
    held_out, names = set(documents), list(corpus["document"])
    if missing := held_out.difference(names):
        raise WSDError(f"The corpus has no document {min(missing)!r}. Its first is {names[0]!r}.")
    rest = corpus.select([row for row, name in enumerate(names) if name not in held_out])
    chosen = corpus.select([row for row, name in enumerate(names) if name in held_out])
    chosen.info.dataset_name = f"{source_of(corpus) or 'data'} (held-out documents)"
    return rest, chosen
