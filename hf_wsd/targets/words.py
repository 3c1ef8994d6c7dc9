"""Cutting English text into words, with offsets into the caller's own string."""

import re
import unicodedata
from typing import NamedTuple

_LETTER = r"(?:[^\W_]|[\u0300-\u036f\u00ad])"  # Combining accents and soft hyphens are part of a word.
_NOT = rf"n['’]t(?!{_LETTER})"
# Finer than a Treebank tokeniser, which cannot give offsets for every text: hyphens and full stops
# stand alone here, and the lexicon joins "well-known" and "U.S." again as it joins "fire engine".
_WORD = re.compile(
    rf"""(?:https?://|www\.)\S+ | [\w.+-]{{1,64}}@[\w-]+\.[\w.-]*\w
    | {_NOT} | ['’](?:s|re|ve|ll|d|m)(?!{_LETTER})
    | \d+(?:[.,:]\d+)+
    | (?:(?!{_NOT}){_LETTER})+
    | ``|''|--+|\.\.\.+|\S""",
    re.IGNORECASE | re.VERBOSE,
)
_PLAIN = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "‐": "-", "‑": "-", "–": "--", "—": "--", "\xad": ""})
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n|\r\s*\r|[\t\u2029]")


class Word(NamedTuple):
    """A word, number or mark. `form` is lower case with no accents; `after_break` opens a paragraph or cell."""

    start: int
    end: int
    text: str
    form: str
    after_break: bool


def split_words(text: str) -> list[Word]:
    """Split a text.

    >>> [word.form for word in split_words("Zoë doesn’t mind well-known cafés.")]
    ['zoe', 'does', "n't", 'mind', 'well', '-', 'known', 'cafes', '.']
    """
    words = []
    previous = 0
    for match in _WORD.finditer(text):
        start, end = match.span()
        form = _form(match.group())
        if form == "-" and not (text[start - 1 : start].strip() and text[end : end + 1].strip()):
            form = "--"  # With a space beside it, a hyphen is a dash.
        words.append(Word(start, end, match.group(), form, bool(_PARAGRAPH_BREAK.search(text, previous, start))))
        previous = end
    return words


def _form(word: str) -> str:
    if not word.isascii():
        decomposed = unicodedata.normalize("NFKD", word.translate(_PLAIN))
        word = "".join(character for character in decomposed if not unicodedata.combining(character))
    return '"' if word in ("``", "''") else word.lower()
