"""The record: a text and its targets. Checks what users give, and says where it is wrong."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

from ..errors import WSDError, suggestion
from ..inventory import normalize_lemma, normalize_pos
from ..limits import MAX_CANDIDATES, MAX_DEFINITION, MAX_TEXT, check_limit

_TARGET_FIELDS = (
    "id",
    "start",
    "end",
    "index",
    "length",
    "lemma",
    "pos",
    "gold",
    "candidates",
    "in_counts",
    "no_sense",
)


@dataclass(frozen=True, slots=True)
class Candidate:
    """A sense that the caller offers. Without a definition it names a sense of the inventory."""

    sense: str
    definition: str | None = None
    examples: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Target:
    """A word or expression of a text.

    Attributes:
        in_counts: The inventory's tag counts were taken on this very annotation, among others.
        no_sense: It is labelled as having none of its candidates' senses. With no `gold` alone, it is unlabelled.
    """

    start: int
    end: int
    id: Any = None
    lemma: str | None = None
    pos: str | None = None
    gold: tuple[str, ...] = ()
    candidates: tuple[Candidate, ...] | None = None
    in_counts: bool = False
    no_sense: bool = False


@dataclass(frozen=True, slots=True)
class Record:
    """A checked record. `targets` is None where they are still to be found; `where` is for messages."""

    text: str
    targets: tuple[Target, ...] | None
    where: str

    def locate(self, index: int) -> str:
        """Name a target for a message, as in `record 3, target 0 ('bank')`."""
        target = (self.targets or ())[index]
        name = index if target.id is None else target.id
        return f"{self.where}, target {name} ({self.text[target.start : target.end]!r})"


def parse_record(raw: Any, where: str = "record 0") -> Record:
    """Check a string, a list of tokens or a record's dict. A field that is None counts as absent."""
    if isinstance(raw, Record):
        return raw
    if isinstance(raw, str):
        raw = {"text": raw}
    if isinstance(raw, list | tuple):
        raw = {"tokens": raw}
    if not isinstance(raw, Mapping):
        raise WSDError(f'{where}: expected a string or {{"text": ...}}, not {type(raw).__name__}.')
    try:
        text, spans = _text_and_token_spans(raw)
        check_limit("the text", len(text), MAX_TEXT, advice="Split it into chapters or paragraphs.")
        _refuse_misspellings(raw, ("targets",))
        if not isinstance(raw.get("targets"), list | tuple | None):
            raise WSDError('"targets" must be a list, as in [{"start": 0, "end": 4}].')
    except WSDError as error:
        raise WSDError(f"{where}: {error}") from None
    record = Record(text, None, where)
    if raw.get("targets") is None:
        return record
    targets = []
    for index, target in enumerate(raw["targets"]):
        try:
            targets.append(_parse_target(target, text, spans))
        except WSDError as error:
            name = target.get("id") if isinstance(target, Mapping) else None
            raise WSDError(f"{where}, target {index if name is None else name}: {error}") from None
    return replace(record, targets=tuple(targets))


def source_of(rows: object) -> str | None:
    """Return the file that `load_corpus` read a dataset from."""
    return getattr(getattr(rows, "info", None), "dataset_name", None)


def parse_records(rows: Iterable[Any]) -> Iterator[Record]:
    """Check records one by one. Messages name the file too, if `rows` came from `load_corpus`."""
    if hasattr(rows, "iterrows"):  # Iterating would give the columns' names.
        raise WSDError('For a DataFrame, pass one column, or frame.to_dict("records").')
    source = source_of(rows)
    for index, row in enumerate(rows):
        yield parse_record(row, f"{source}, record {index}" if source else f"record {index}")


def _text_and_token_spans(raw: Mapping[str, Any]) -> tuple[str, list[tuple[int, int]] | None]:
    text, tokens = raw.get("text"), raw.get("tokens")
    if not isinstance(text, str | None):
        raise WSDError(f'"text" must be a string, not {type(text).__name__}.')
    if tokens is None:
        if text is None:
            raise WSDError(f'a record needs "text" or "tokens", and this one has {list(raw)}.')
        return text, None
    tokens = _strings(tokens, "tokens")
    joined = " ".join(tokens)
    if text is not None and text != joined:
        return text, None  # The tokens are just another column; offsets refer to the text.
    starts = itertools.accumulate((len(token) + 1 for token in tokens), initial=0)
    return joined, [(start, start + len(token)) for start, token in zip(starts, tokens, strict=False)]


def _refuse_misspellings(raw: Mapping[str, Any], fields: tuple[str, ...]) -> None:
    """Other fields are the user's own, but `Lemma` or `candidate` would be ignored silently."""
    for name in raw:
        spelling = str(name).strip().lower().removesuffix("s")
        meant = [field for field in fields if field.removesuffix("s") == spelling and field not in raw]
        if meant and not (name == "target" and not isinstance(raw[name], list | Mapping)):
            raise WSDError(f"unknown field {name!r}.{suggestion(spelling, meant)}")


def _parse_target(raw: Any, text: str, spans: list[tuple[int, int]] | None) -> Target:
    if not isinstance(raw, Mapping):
        raise WSDError(f'expected {{"start": ..., "end": ...}}, not {raw!r}.')
    _refuse_misspellings(raw, _TARGET_FIELDS)
    start, end = _span(raw, text, spans)
    lemma, pos, gold = _string(raw, "lemma"), _string(raw, "pos"), raw.get("gold")
    if _flag(raw, "no_sense") and gold:
        raise WSDError('it has a "gold" sense, and "no_sense" says that none fits.')
    return Target(
        start,
        end,
        id=raw.get("id"),
        lemma=lemma and normalize_lemma(lemma),
        pos=pos and normalize_pos(pos),
        gold=() if gold is None else _strings([gold] if isinstance(gold, str) else gold, "gold"),
        candidates=None if raw.get("candidates") is None else _parse_candidates(raw["candidates"]),
        in_counts=_flag(raw, "in_counts"),
        no_sense=_flag(raw, "no_sense"),
    )


def _span(raw: Mapping[str, Any], text: str, spans: list[tuple[int, int]] | None) -> tuple[int, int]:
    start, end, index, length = (_integer(raw, name) for name in ("start", "end", "index", "length"))
    if index is not None and start is None:
        if spans is None:
            raise WSDError('"index" needs "tokens" in place of "text". With "text", give "start" and "end".')
        length = 1 if length is None else length
        if index < 0 or length < 1 or index + length > len(spans):
            raise WSDError(f"index {index} with length {length} is outside the {len(spans)} tokens.")
        start, end = spans[index][0], spans[index + length - 1][1]
    if start is None or end is None:
        raise WSDError('a target needs "start" and "end", or "index" in a record of "tokens".')
    if start < 0 or max(start, end) > len(text):
        raise WSDError(f"offsets {start}..{end} are outside the text, which has {len(text)} characters.")
    if end <= start or text[start:end].isspace():
        raise WSDError(f"offsets {start}..{end} cover no word.")
    return start, end


def _parse_candidates(raw: Any) -> tuple[Candidate, ...]:
    if not isinstance(raw, list | tuple):
        raise WSDError('"candidates" must be a list, as in [{"sense": "id", "definition": "..."}].')
    check_limit("this target", len(raw), MAX_CANDIDATES, "candidates")
    candidates: dict[str, Candidate] = {}
    for item in raw:
        fields = {"sense": item} if isinstance(item, str) else item
        sense = _string(fields, "sense") if isinstance(fields, Mapping) else None
        if sense is None:
            raise WSDError(f'a candidate is {{"sense": "id", "definition": "..."}}, not {item!r}.')
        if sense in candidates:
            raise WSDError(f"the candidate {sense!r} is given twice.")
        _refuse_misspellings(fields, ("definition", "examples"))
        examples = _strings(fields.get("examples") or (), "examples")
        definition = _string(fields, "definition")
        check_limit(f"the definition of {sense!r}", len(definition or ""), MAX_DEFINITION)
        check_limit(f"an example of {sense!r}", max(map(len, examples), default=0), MAX_DEFINITION)
        candidates[sense] = Candidate(sense, definition, examples)
    return tuple(candidates.values())


def _string(raw: Mapping[str, Any], name: str) -> str | None:
    value = raw.get(name)
    if not isinstance(value, str | None):
        raise WSDError(f'"{name}" must be a string, not {value!r}.')
    return value if value and value.strip() else None


def _strings(value: Any, name: str) -> tuple[str, ...]:
    if not isinstance(value, list | tuple) or not all(isinstance(item, str) for item in value):
        raise WSDError(f'"{name}" must be a list of strings.')
    return tuple(value)


def _flag(raw: Mapping[str, Any], name: str) -> bool:
    if not isinstance(raw.get(name), bool | None):
        raise WSDError(f'"{name}" must be true or false, not {raw[name]!r}.')
    return bool(raw.get(name))


def _integer(raw: Mapping[str, Any], name: str) -> int | None:
    value = raw.get(name)
    if value is None:
        return None
    whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if isinstance(value, bool) or not whole:
        raise WSDError(f'"{name}" must be a whole number, not {value!r}.')
    return int(value)
