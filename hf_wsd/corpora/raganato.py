"""Reading the XML of Raganato et al.'s evaluation framework, with its key file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.parsers import expat

from ..errors import WSDError
from ..files import StrPath, read_bytes
from ..inventory import normalize_lemma, normalize_pos
from .keys import read_keys
from .passages import Token, passages


def set_name(path: StrPath) -> str:
    """Return the `x` of `x.data.xml`, or of `x` with any other suffix."""
    return Path(path).stem.removesuffix(".data")


def default_key_file(path: StrPath) -> Path:
    """Return where the gold keys of `x.data.xml` belong: `x.gold.key.txt`, beside it."""
    return Path(path).with_name(f"{set_name(path)}.gold.key.txt")


def read_raganato(path: StrPath, key_file: StrPath | None, max_words: int) -> Iterator[dict[str, Any]]:
    """Yield records, with gold senses if there is a `key_file`."""
    reader = _Reader(path)
    if key_file is not None:
        gold = read_keys(key_file)
        strays = [target_id for target_id in gold if target_id not in reader.instances]
        if strays:
            raise WSDError(f"{key_file}: {len(strays)} ids are not in {path}, for example {strays[0]!r}.")
        for target_id, senses in gold.items():
            reader.instances[target_id] |= {"gold": senses, "in_counts": set_name(path).lower() == "semcor"}
    for name, sentences in reader.documents:
        yield from passages(name, sentences, max_words)


class _Reader:
    """Collects a file's documents. It uses expat, which knows the line that it is on."""

    _PARENTS = (("text", "corpus"), ("sentence", "text"), ("wf", "sentence"), ("instance", "sentence"))

    def __init__(self, path: StrPath) -> None:
        self.documents: list[tuple[str, list[list[Token]]]] = []
        self.instances: dict[str, dict[str, Any]] = {}
        self._open: list[str] = []
        self._text: list[str] = []
        self._target: dict[str, Any] | None = None
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text.append
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._refuse_entity
        content = read_bytes(path)
        try:
            parser.Parse(content, True)
        except expat.ExpatError as error:
            raise WSDError(f"{path}, line {error.lineno}: bad XML: {expat.ErrorString(error.code)}.") from None
        except (ValueError, LookupError) as error:  # Ours, or an encoding that expat lacks.
            raise WSDError(f"{path}, line {parser.CurrentLineNumber}: {error}") from None

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        allowed = (tag, self._open[-1]) in self._PARENTS if self._open else tag == "corpus"
        if not allowed:
            raise WSDError(f"unexpected <{tag}>. The nesting is <corpus>, <text>, <sentence>, <wf> or <instance>.")
        self._open.append(tag)
        self._text.clear()
        self._target = None
        if tag == "text":
            self.documents.append((attributes.get("id", f"d{len(self.documents):03}"), []))
        elif tag == "sentence":
            self.documents[-1][1].append([])
        elif tag == "instance":
            target_id, lemma, pos = (attributes.get(name, "").strip() for name in ("id", "lemma", "pos"))
            if not target_id or target_id in self.instances:
                raise WSDError(f"each <instance> needs an id of its own, and this one has {target_id!r}.")
            self._target = self.instances[target_id] = {
                "id": target_id,
                "lemma": normalize_lemma(lemma) or None,
                "pos": normalize_pos(pos) if pos else None,
            }

    def _end(self, tag: str) -> None:
        self._open.pop()
        if tag in ("wf", "instance"):
            text = " ".join("".join(self._text).split())
            if text:
                self.documents[-1][1][-1].append((text, self._target))
            elif tag == "instance":
                raise WSDError("this <instance> holds no word.")

    def _refuse_entity(self, name: str, *_: object) -> None:
        raise WSDError(f"the XML entity {name!r} is not expanded. Write its text out.")
