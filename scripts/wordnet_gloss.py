"""Taking the definition out of a WordNet gloss, which also holds quoted examples and their authors."""

import re

_QUOTE = re.compile(r'"[^"]*"')
# A quotation after a mark opens the examples. One after a word, or in brackets, is part of the definition.
_EXAMPLES = re.compile(r'(?:[;:,.]\s*(?:(?:e\.g\.|as in|for example)[,:]?\s*)*|(?<=\)) )"')
_NOTE = re.compile(r"\((?![A-Z][\w.]*( [A-Z][\w.]*)*\)).+\)")  # Brackets around a name alone give an author.


def definition_in(gloss: str) -> str:
    """Return the gloss without its examples. A note on usage or dates that stands among them is kept.

    >>> definition_in('inspiring awe; "an awesome sight"; "this sea"- Melville')
    'inspiring awe'
    >>> definition_in('progress (as in the phrase "make strides"): "big strides" (informal)')
    'progress (as in the phrase "make strides") (informal)'
    """
    start = next((match for match in _EXAMPLES.finditer(gloss) if _is_outside(gloss[: match.start()])), None)
    if start is None:
        if gloss.count('"') % 2:  # The last piece is an example that has lost a quotation mark, or the mark is stray.
            gloss = gloss.rpartition(";")[0] or gloss.replace('"', "")
        return gloss.strip(";:, ")
    definition, rest = gloss[: start.start()].strip(";:, "), gloss[start.end() - 1 :]
    if rest.count('"') % 2:  # A quotation mark is missing, so nothing here can be told from an example.
        return definition
    for piece in _QUOTE.sub('"', rest).split(";"):
        if note := _NOTE.fullmatch(piece.strip('" ')):
            definition += "" if '"' in note[0] else f" {note[0]}"
        elif '"' not in piece and piece.strip()[:1].islower():
            definition += f"; {piece.strip()}"
    return definition


def _is_outside(before: str) -> bool:
    """Tell whether a text closes all its brackets and quotations."""
    return before.count("(") <= before.count(")") and before.count('"') % 2 == 0
