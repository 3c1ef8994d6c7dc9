"""Reading XL-WSD's `inventory.xx.txt`, and the user's file that says what its BabelNet ids mean."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..errors import WSDError
from ..files import StrPath, read_lines
from ..limits import MAX_CANDIDATES, MAX_DEFINITION, MAX_TERM, check_limit
from ..tables import split_cells
from .pos import normalize_pos, split_sense_key
from .sense import normalize_lemma, normalize_offset

XL_WSD_SUFFIX = ".txt"
BABELNET_PREFIX = "bn:"
_ID = rf"{BABELNET_PREFIX}\d+[nvar]"
_ENTRY = re.compile(rf'\s*"?(\S.*)#(\w+)"?((?:[\s,;|]+"?{_ID}"?)*)[\s,;|]*', re.IGNORECASE)
_MEANING = re.compile(rf'\s*"?({_ID})"?(?:(?: *([\t,;|])| )(.*))?', re.IGNORECASE)


def language_in_name(path: StrPath) -> str:
    """Return the `it` of `inventory.it.txt`, or else `und`, the code for an undetermined language."""
    match = re.search(r"\.([a-z]{2,3})\.txt$", Path(path).name.lower())
    return match[1] if match else "und"


def _rows(path: StrPath, pattern: re.Pattern[str], example: str) -> Iterator[tuple[str, re.Match[str]]]:
    """Yield each row with its place. A title or header above the first is skipped."""
    started = False
    for number, line in enumerate(read_lines(path), 1):
        where = f"{path}, line {number}"
        check_limit(f"{where}: this line", len(line), 2 * MAX_DEFINITION)
        if match := pattern.fullmatch(line):
            started = True
            yield where, match
        elif line.strip(" \t,;|") and (started or re.search(_ID, line, re.IGNORECASE)):
            raise WSDError(f"{where}: expected {example}, not {line.strip()[:80]!r}.")
    if not started:
        raise WSDError(f"{path}: expected lines of {example}.")


def read_xl_wsd(path: StrPath) -> dict[tuple[str, str], list[str]]:
    """Return the ids of each lemma and part of speech. Lemmas that differ in letter case alone are joined."""
    entries: dict[tuple[str, str], list[str]] = {}
    for where, match in _rows(path, _ENTRY, "a lemma#POS, a tab, and ids such as bn:00008363n"):
        try:
            check_limit("the lemma", len(match[1]), MAX_TERM)
            name = normalize_lemma(match[1]), normalize_pos(match[2])
            entries[name] = list(dict.fromkeys([*entries.get(name, ()), *re.findall(_ID, match[3].lower())]))
            check_limit("the lemma", len(entries[name]), MAX_CANDIDATES, "senses")
        except WSDError as error:
            raise WSDError(f"{where}: {error}") from None
    return entries


def read_meanings(path: StrPath) -> tuple[dict[str, str], dict[str, str]]:
    """Return the WordNet offset or sense key that each id maps to, and the glosses. An id's first one counts."""
    links: dict[str, str] = {}
    glosses: dict[str, str] = {}
    for where, match in _rows(path, _MEANING, "an id such as bn:00008363n, a tab, and a WordNet 3.0 offset or a gloss"):
        key, delimiter, rest = match[1].lower(), match[2] or "\t", (match[3] or "").strip()
        first = re.split(r"[\s,;|]", rest)[0].strip('"')
        if link := normalize_offset(first) or (split_sense_key(first) and first.lower()):
            links.setdefault(key, link)
            continue
        if len(cells := [cell for cell in split_cells(rest, delimiter) if cell]) > 1:
            raise WSDError(f"{where}: {len(cells)} cells follow the id, and only one can be its gloss.")
        if cells:
            glosses.setdefault(key, cells[0])
    return links, glosses
