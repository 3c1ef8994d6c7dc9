"""Reading an Open Multilingual Wordnet tab file: another language's words for WordNet 3.0's synsets."""

import re
from dataclasses import dataclass, field

from ..errors import WSDError
from ..files import StrPath, read_lines
from ..limits import MAX_DEFINITION, MAX_TERM, check_limit
from ..tables import split_cells
from .sense import normalize_lemma, normalize_offset

OMW_SUFFIX = ".tab"
# MultiWordNet's marks for a concept that the language has no word for.
_GAPS = ("gap!", "pseudogap!")
_SYNSET = re.compile(r"\d{8}-[nvars]", re.IGNORECASE)
_JOINT = re.compile(r"(?<=[\u3400-\u9fff])\+|(?<=[^+])\+(?=[\u3400-\u9fff])")
_PARTICLE = re.compile(r"(?<=.)\+[的地得]$")


@dataclass
class OmwFile:
    """`lemmas` and `examples` are by synset, as in `09213565-n`. `credit` is the header, with its licence."""

    language: str = ""
    credit: str = ""
    lemmas: dict[str, list[str]] = field(default_factory=dict)
    examples: dict[str, list[str]] = field(default_factory=dict)


def read_omw(path: StrPath) -> OmwFile:
    """Read the rows `synset, language:lemma, word` and `synset, language:exe, number, sentence`, and skip the rest."""
    file = OmwFile()
    for number, line in enumerate(read_lines(path), 1):
        try:
            check_limit("this line", len(line), MAX_DEFINITION)
            first, *rest = cells = _cells(line.strip())
            if first.startswith("#"):
                if not file.credit and any(rest):
                    file.credit = ", ".join(filter(None, cells)).lstrip("# ")
                    file.language = file.language or rest[0].lower()
            elif (synset := normalize_offset(first)) and rest and re.fullmatch(r"([\w-]+:)*[a-zA-Z]+", rest[0]):
                _add(file, synset, rest[0].lower(), [cell for cell in rest[1:] if cell])
            elif any(cells) and (file.lemmas or _SYNSET.search(line)):  # Anything else is a title.
                raise WSDError(f"expected a synset such as 09213565-n, a tab and a type, not {line.strip()[:80]!r}.")
        except WSDError as error:
            raise WSDError(f"{path}, line {number}: {error}") from None
    if not (file.lemmas and file.language):
        raise WSDError(f"{path}: there are no rows such as `09213565-n`, `ita:lemma`, `riva`, with tabs between them.")
    return file


def _cells(line: str) -> list[str]:
    if delimiter := re.search("\t", line) or re.match(r"\S*?([,;|])", line):
        return split_cells(line, delimiter[0][-1])
    return line.split(None, 2) or [""]


def _spellings(lemma: str) -> list[str]:
    """The Chinese wordnet writes `+` inside a word, mostly before a particle that a tokeniser may split off.

    >>> _spellings("美丽+的"), _spellings("c++")
    (['美丽的', '美丽'], ['c++'])
    """
    return list(dict.fromkeys(_JOINT.sub("", spelling) for spelling in (lemma, _PARTICLE.sub("", lemma))))


def _add(file: OmwFile, synset: str, kind: str, values: list[str]) -> None:
    language, _, kind = kind.partition(":") if ":" in kind else ("", "", kind)
    if kind == "lemma" and values:
        if language and file.lemmas and language != file.language:
            raise WSDError(f"this row is in {language!r}, and those before it in {file.language!r}. Split the file.")
        file.language = language or file.language
        check_limit("the lemma", len(values[0]), MAX_TERM)
        for lemma in _spellings(normalize_lemma(values[0])):
            if lemma not in (*_GAPS, *file.lemmas.get(synset, ())):
                file.lemmas.setdefault(synset, []).append(lemma)
    elif kind == "exe" and (sentence := re.sub(r"^\d+( |$)", "", max(values, key=len, default=""))):
        file.examples.setdefault(synset, []).append(sentence)
