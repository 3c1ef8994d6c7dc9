"""A set of senses, looked up by lemma or key."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ..errors import WSDError
from ..files import StrPath
from .glossary import GLOSSARY_SUFFIXES, read_glossary
from .graph import COLUMN, SynsetGraph, synset_number
from .languages import omw_senses, xl_wsd_senses
from .morphology import Exceptions, base_forms
from .omw import OMW_SUFFIX
from .pos import PARTS_OF_SPEECH, normalize_pos
from .sense import Sense, normalize_lemma, normalize_offset, normalize_sense_key
from .table import (
    SENSE_FIELDS,
    metadata_of,
    read_parquet,
    sense_of,
    table_digest,
    table_of,
    with_column,
    with_metadata,
    write_parquet,
)
from .xl_wsd import XL_WSD_SUFFIX

WORDNET_FILE = Path(__file__).with_name("wordnet-3.0.parquet")

_ENGLISH = "en"


class SenseInventory:
    """The senses that a model chooses from. It does not change once it is built.

    >>> wordnet = SenseInventory.wordnet()
    >>> wordnet.senses("bank", "NOUN")[0].key
    'bank%1:17:01::'
    >>> wordnet["bank%1:17:01::"].synset
    'bank.n.01'
    >>> wordnet.lemmatize("geese", "NOUN")
    ['goose']
    """

    def __init__(self, table: pa.Table) -> None:
        """Wrap a table in the saved format. To make one, use `wordnet`, `from_senses` or `load`."""
        metadata = metadata_of(table)
        self.name: str = metadata["name"]
        self.notice: str = metadata["notice"]
        self.exceptions: Exceptions = metadata["exceptions"]
        self.language: str = metadata.get("language", _ENGLISH)
        self._table = table
        self._built: dict[str, tuple[Sense, ...]] = {}

    @property
    def is_english(self) -> bool:
        """Only then do the target finder and WordNet's morphology apply."""
        return self.language.lower().replace("_", "-").partition("-")[0] in (_ENGLISH, "eng")

    @staticmethod
    @cache
    def wordnet() -> "SenseInventory":
        """Return all of WordNet 3.0, from the copy inside the package."""
        return SenseInventory.load(WORDNET_FILE)

    @classmethod
    def from_senses(
        cls,
        senses: Iterable[Sense],
        name: str = "custom",
        exceptions: Exceptions | None = None,
        notice: str = "",
        language: str = _ENGLISH,
    ) -> "SenseInventory":
        """Build an inventory. Each lemma's senses keep their order, so give the commonest first.

        Several lemmas may share a key if they share its definition.

        Args:
            exceptions: Irregular forms, as part of speech -> inflected form -> base forms.
            notice: A licence notice that travels with every saved copy.
            language: The code of the lemmas' language.
        """
        return cls(with_metadata(table_of(list(senses)), name, notice, exceptions or {}, language))

    @classmethod
    def load(cls, path: StrPath, glosses: StrPath | None = None, language: str | None = None) -> "SenseInventory":
        """Read a saved inventory, a glossary (`.csv`, `.tsv`, `.jsonl`), an OMW `.tab` file or an XL-WSD `.txt` file.

        Args:
            glosses: For XL-WSD: a file that maps its ids to WordNet, or gives their glosses.
            language: For a glossary, which is otherwise English, or an XL-WSD file whose name does not say.
        """
        suffix = Path(path).suffix.lower()
        if glosses is not None and suffix != XL_WSD_SUFFIX:
            raise WSDError(f"{path} needs no gloss file. That is for XL-WSD's inventory.xx.txt.")
        if language is not None and suffix not in (*GLOSSARY_SUFFIXES, XL_WSD_SUFFIX):
            raise WSDError(f"{path} states its own language.")
        if suffix in GLOSSARY_SUFFIXES:
            return cls.from_senses(read_glossary(path), Path(path).name, language=language or _ENGLISH)
        if suffix == OMW_SUFFIX:
            return cls.from_senses(name=Path(path).name, **omw_senses(path, cls.wordnet()))
        if suffix == XL_WSD_SUFFIX:
            return cls.from_senses(name=Path(path).name, **xl_wsd_senses(path, glosses, language, cls.wordnet()))
        try:
            return cls(read_parquet(path))
        except (OSError, pa.ArrowInvalid, KeyError, TypeError) as error:
            raise WSDError(
                f"{path}: cannot read a saved sense inventory here ({error}). "
                "A glossary's name ends in .csv, .tsv or .jsonl."
            ) from error

    def save(self, path: StrPath, compression_level: int = 3) -> None:
        """Write one Parquet file."""
        write_parquet(self._table, path, compression_level)

    def digest(self) -> str:
        """Return a hash of the whole content."""
        return self._digest

    def has_own_text(self) -> bool:
        """Tell whether it holds a sense or an example sentence that the package's WordNet does not."""
        wordnet = SenseInventory.wordnet()
        columns = (
            (self._table["key"], wordnet._table["key"]),
            (pc.list_flatten(self._table["examples"]), pc.list_flatten(wordnet._table["examples"])),
        )
        return self.name != wordnet.name or not all(pc.all(pc.is_in(*pair), min_count=0).as_py() for pair in columns)

    def merge(self, other: "SenseInventory | None" = None) -> "SenseInventory":
        """Return an inventory with these senses, and after them those of `other`, by default WordNet.

        A sense with no tag count gets that of its commonest rival, or a frequency prior would always count against it.
        """
        other = SenseInventory.wordnet() if other is None else other
        if not self.is_english and self.language != other.language:
            raise WSDError(f"{self.name} is in {self.language!r}, so it cannot be merged with {other.name}.")
        if shared := [key for key in self._lemma_by_key if key in other]:
            raise WSDError(f"The sense {shared[0]!r} is in both {self.name} and {other.name}. Give it another id.")
        ours, theirs = self._table, other._table
        counts, tags = theirs["count"].to_pylist(), theirs["pos"].to_pylist()
        rival_counts = [
            max(
                (counts[row] or 0 for row in other._rows_by_lemma.get(lemma, ()) if pos in (None, tags[row])), default=0
            )
            for lemma, pos in zip(ours["lemma"].to_pylist(), ours["pos"].to_pylist(), strict=True)
        ]
        ours = with_column(ours, "count", pc.coalesce(ours["count"], pa.array(rival_counts, pa.int32())))
        theirs = with_column(theirs, "rank", pc.add(theirs["rank"], pa.scalar(len(ours), pa.int32())))
        exceptions = {pos: {**other.exceptions.get(pos, {}), **self.exceptions.get(pos, {})} for pos in PARTS_OF_SPEECH}
        notice = "\n\n".join(filter(None, dict.fromkeys((self.notice, other.notice))))
        table = pa.concat_tables([ours, theirs], promote_options="default")
        return SenseInventory(with_metadata(table, f"{self.name} and {other.name}", notice, exceptions, other.language))

    def split_terms(self) -> tuple["SenseInventory", "SenseInventory"]:
        """Return the senses that have no synset, which are a glossary's terms, and the rest."""
        is_term = pc.is_null(self._table["synset"])
        terms = SenseInventory(self._table.filter(is_term))
        return terms, SenseInventory(self._table.filter(pc.invert(is_term))) if terms else self

    def without(self, keys: Iterable[str]) -> "SenseInventory":
        """Return an inventory that lacks these senses."""
        return SenseInventory(self._table.filter(pc.invert(pc.is_in(self._table["key"], pa.array(keys, pa.string())))))

    def with_links(self, links: Mapping[str, Sequence[int]]) -> "SenseInventory":
        """Return an inventory in which the synsets with these names link to those with these `synset_number`s."""
        column = pa.array([links.get(name) for name in self._table["synset"].to_pylist()], pa.list_(pa.int32()))
        return SenseInventory(self._table.append_column(COLUMN, column))

    def with_senses(self, senses: Iterable[Sense]) -> "SenseInventory":
        """Return an inventory in which the senses with the same keys have the `count` and `examples` of these."""
        changed, table = {sense.key: sense for sense in senses}, self._table
        for field in ("count", "examples"):
            rows = zip(table["key"].to_pylist(), table[field].to_pylist(), strict=True)
            values = [getattr(changed[key], field) if key in changed else value for key, value in rows]
            table = with_column(table, field, pa.array(values, SENSE_FIELDS[field]))
        return SenseInventory(table)

    def related(self, sense: Sense) -> list[Sense]:
        """Return a sense of each synset that this one's links to."""
        return self.related_to_each([sense])[0]

    def related_to_each(self, senses: Sequence[Sense]) -> list[list[Sense]]:
        """Return `related` for many senses, much faster."""
        if COLUMN not in self._table.column_names:
            linked = not self.is_english  # Its synsets are WordNet's, and many neighbours have no word in it.
            return SenseInventory.wordnet().related_to_each(senses) if linked else [[] for _ in senses]
        rows = self._graph.related_rows(senses)
        distinct = list({row for related in rows for row in related})
        found = dict(zip(distinct, self._senses_at(distinct), strict=True))
        return [[found[row] for row in related] for related in rows]

    def synsets(self, names: Iterable[str]) -> dict[str, Sense]:
        """Return a sense of each synset here that is named by an offset, such as `09213565-n`, or by a sense key."""
        rows = {}
        for name in names:
            offset = self[name].wordnet_offset if name in self else normalize_offset(name)
            if offset and (found := self._graph.rows_of([synset_number(int(offset[:-2]), normalize_pos(offset[-1]))])):
                rows[name] = found[0]
        return dict(zip(rows, self._senses_at(list(rows.values())), strict=True))

    def find(self, name: str, lemmas: Iterable[str | None] = ()) -> Sense | None:
        """Return the sense that a key, a synset's name or an offset stands for, or None.

        A synset has a sense for each of its words. That of the first of `lemmas` is taken, where there is one.

        >>> wordnet = SenseInventory.wordnet()
        >>> wordnet.find("bank.n.02", ["bank"]).key, wordnet.find("recent%3:00:00:past:00").key
        ('bank%1:14:00::', 'recent%5:00:00:past:00')
        """
        if name in self or (name := normalize_sense_key(name)) in self:
            return self[name]
        if numbered := re.fullmatch(r"(.+)\.([nvars])\.(\d{1,3})", name):
            # nltk also takes a word's own sense number: `bank.n.02` is `depository_financial_institution.n.01`.
            if name in self._row_by_synset:
                found: Sense | None = next(self._senses_at([self._row_by_synset[name]]))
            else:
                rivals = [sense for sense in self.senses(numbered[1], numbered[2]) if sense.synset and self.is_english]
                found = dict(enumerate(rivals, 1)).get(int(numbered[3]))
        else:
            found = self.synsets([name]).get(name)
        if found is None or found.synset is None:
            return None
        of_lemmas = (sense for lemma in lemmas if lemma for sense in self.senses(lemma))
        return next((sense for sense in of_lemmas if sense.synset == found.synset), found)

    def senses(self, lemma: str, pos: str | None = None) -> tuple[Sense, ...]:
        """Return the senses of exactly this lemma, first sense first. ADJ includes satellites."""
        lemma = lemma if lemma in self._rows_by_lemma else normalize_lemma(lemma)
        if lemma not in self._built:
            if lemma not in self._rows_by_lemma:
                return ()
            rows = sorted(self._rows_by_lemma[lemma], key=self._ranks.__getitem__)
            self._built[lemma] = tuple(self._senses_at(rows))
        if pos is None:
            return self._built[lemma]
        pos = normalize_pos(pos)
        return tuple(sense for sense in self._built[lemma] if sense.pos in (pos, None))

    def lemmatize(self, word: str, pos: str | None = None) -> list[str]:
        """Return the lemmas here that `word` is a form of, itself first."""
        word = normalize_lemma(word)
        found = [
            form
            for tag in (PARTS_OF_SPEECH if pos is None else (normalize_pos(pos),))
            for form in (word, *(base_forms(word, tag, self.exceptions) if self.is_english else ()))
            if self.senses(form, tag)
        ]
        return sorted(dict.fromkeys(found), key=lambda form: form != word)

    def lemmas(self) -> Iterable[str]:
        return self._rows_by_lemma.keys()

    def __getitem__(self, key: str) -> Sense:
        return next(sense for sense in self.senses(self._lemma_by_key[key]) if sense.key == key)

    def __contains__(self, key: object) -> bool:
        return key in self._lemma_by_key

    def __iter__(self) -> Iterator[Sense]:
        for batch in self._table.sort_by([("lemma", "ascending"), ("rank", "ascending")]).to_batches(4096):
            yield from map(sense_of, batch.to_pylist())

    def __len__(self) -> int:
        return self._table.num_rows

    def __reduce__(self) -> tuple[Any, ...]:
        return SenseInventory, (self._table,)  # `Dataset.map` hashes this, so what is cached stays out.

    def __repr__(self) -> str:
        return f"SenseInventory({self.name!r}, {len(self):,} senses)"

    def _senses_at(self, rows: list[int]) -> Iterator[Sense]:
        return map(sense_of, self._fields.take(pa.array(rows, pa.int32())).to_pylist())

    @cached_property
    def _fields(self) -> pa.Table:
        return self._table.select(list(SENSE_FIELDS)).combine_chunks()  # Or each `take` would join them again.

    @cached_property
    def _ranks(self) -> Any:
        return self._table["rank"].to_numpy()

    @cached_property
    def _graph(self) -> SynsetGraph:
        return SynsetGraph(self._table)

    @cached_property
    def _rows_by_lemma(self) -> dict[str, list[int]]:
        rows: dict[str, list[int]] = {}
        for row, lemma in enumerate(self._table["lemma"].to_pylist()):
            rows.setdefault(lemma, []).append(row)
        return rows

    @cached_property
    def _row_by_synset(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self._table["synset"].to_pylist())}

    @cached_property
    def _digest(self) -> str:
        return table_digest(self._table)

    @cached_property
    def _lemma_by_key(self) -> dict[str, str]:
        return dict(zip(self._table["key"].to_pylist(), self._table["lemma"].to_pylist(), strict=True))
