"""Reading a glossary: the user's own terms and senses, as CSV, TSV or JSON Lines."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import WSDError
from ..files import JSONL_SUFFIXES, StrPath, json_objects, read_lines
from ..limits import MAX_CANDIDATES, MAX_DEFINITION, MAX_TERM, check_limit
from ..tables import TABLE_SUFFIXES, Row, read_table
from .pos import normalize_pos
from .sense import Sense, normalize_lemma

GLOSSARY_SUFFIXES = (*TABLE_SUFFIXES, *JSONL_SUFFIXES)
_REQUIRED, _OPTIONAL = ("lemma", "sense", "definition"), ("pos", "example", "examples")


@dataclass(slots=True)
class _Entry:
    """What all the rows of one sense id say. `terms` has each spelling's parts of speech."""

    line: int
    definition: str
    terms: dict[str, list[str | None]] = field(default_factory=dict)
    examples: list[str] = field(default_factory=list)


def read_glossary(path: StrPath) -> list[Sense]:
    """Return the senses in the file's order. Rows that share a sense id add synonyms and examples to it."""
    is_table = Path(path).suffix.lower() in TABLE_SUFFIXES
    entries: dict[str, _Entry] = {}
    counts: Counter[str] = Counter()
    for line, row in read_table(path, _REQUIRED, _OPTIONAL) if is_table else _json_rows(path):
        try:
            term, key, definition = (_required(row, name) for name in _REQUIRED)
            examples = [" ".join(row.get(name, "").split()) for name in ("example", "examples")]
            check_limit("the lemma", len(term), MAX_TERM)
            check_limit("the definition", len(definition), MAX_DEFINITION)
            check_limit("the example", max(map(len, examples)), MAX_DEFINITION)
            entry = entries.setdefault(key, _Entry(line, definition))
            if entry.definition != definition:
                raise WSDError(
                    f"the sense {key!r} has another definition on line {entry.line}. Give each sense its own id."
                )
            counts[term.lower()] += term not in entry.terms
            check_limit(f"the lemma {term!r}", counts[term.lower()], MAX_CANDIDATES, "senses")
            pos = row.get("pos", "").strip()
            entry.terms.setdefault(term, []).append(normalize_pos(pos) if pos else None)
            entry.examples += filter(None, examples)
        except WSDError as error:
            raise WSDError(f"{path}, line {line}: {error}") from None
    if not entries:
        raise WSDError(f"{path}: there are no senses in this glossary.")
    return [sense for key, entry in entries.items() for sense in _senses(key, entry)]


def _required(row: dict[str, str], name: str) -> str:
    if value := " ".join(row.get(name, "").split()):
        return value
    raise WSDError(f"the {name} is missing. Each row needs a lemma, a sense id and a definition.")


def _senses(key: str, entry: _Entry) -> Iterator[Sense]:
    lemmas: dict[str, list[str | None]] = {}
    for term, tags in entry.terms.items():
        lemmas.setdefault(normalize_lemma(term), []).extend(tags)
    examples, synonyms = tuple(dict.fromkeys(entry.examples)), tuple(entry.terms)
    for lemma, tags in lemmas.items():
        for pos in [None] if None in tags else dict.fromkeys(tags):
            yield Sense(key, lemma, entry.definition, pos, examples=examples, synonyms=synonyms)


def _json_rows(path: StrPath) -> Iterator[Row]:
    """Yield objects as a table's rows. A list of examples gives a row for each."""
    for line, raw in json_objects(read_lines(path), path):
        fields = {name.strip().lower(): value for name, value in raw.items()}
        given = [value for value in (fields.get("example"), fields.get("examples")) if value is not None]
        examples = [one for value in given for one in (value if isinstance(value, list) else [value])]
        for example in examples or [None]:
            row = {name: fields.get(name) for name in (*_REQUIRED, "pos")} | {"example": example}
            for name, value in row.items():
                if type(value) not in (str, int, type(None)):
                    raise WSDError(f'{path}, line {line}: "{name}" must be a string, not {value!r}.')
            yield line, {name: str(value) for name, value in row.items() if value is not None}
