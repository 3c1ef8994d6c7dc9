"""A report as one HTML file: its scores, any comparison, and the errors."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ..files import StrPath, replacing
from ..markup import html_template
from .report import Instance, slice_title

_SECTIONS = {
    "sets": "Test set",
    "pos": "Part of speech",
    "slices": "Sense rank and training data",
    "tag_counts": "The gold sense's tag count",
    "candidates": "Number of candidates",
}
_CHARACTERS_EACH_SIDE = 400
# A full stop after a capital, or after a short word, may be an abbreviation's.
_SENTENCE_END = re.compile(r"(?:(?<=\s)|(?<=[^\W\dA-Z_]{3}))[.!?]\s+|[。！？]\s*|\n\s*\n")


def sentence_around(text: str, start: int, end: int) -> tuple[str, str, str]:
    """Return what stands before a span in its sentence, the span, and what follows.

    >>> sentence_around("It rained . Dr. Lee sat on the bank . We left .", 31, 35)
    ('Dr. Lee sat on the ', 'bank', ' .')
    """
    first, last = max(0, start - _CHARACTERS_EACH_SIDE), end + _CHARACTERS_EACH_SIDE
    first = max((match.end() for match in _SENTENCE_END.finditer(text, first, start)), default=first)
    following = _SENTENCE_END.search(text, end, last)
    return text[first:start], text[start:end], text[end : following.end() if following else last].rstrip()


def _errors(instances: Sequence[Instance]) -> Iterator[dict[str, Any]]:
    for instance in instances:
        answers = [instance.answers] if instance.rival_answers is None else [instance.answers, instance.rival_answers]
        right = [bool(keys) and set(keys) <= set(instance.gold) for keys in answers]
        if not all(right):
            definitions = {sense.key: sense.definition for sense in instance.senses}
            yield {
                "instance": instance,
                "sentence": sentence_around(*instance.place) if instance.place else ("", "", ""),
                "senses": [[(key, definitions.get(key, "")) for key in keys] for keys in (instance.gold, *answers)],
                "right": [True, *right],
                "wrong": "".join(letter for letter, good in zip("AB", right, strict=False) if not good),
            }


def save_report(path: StrPath, report: dict[str, Any], instances: Sequence[Instance], names: Sequence[str]) -> None:
    """Write the page for `build_report(instances, intervals=True)`. `names` are the system's and any rival's."""
    sections = {
        title: {slice_title(name) if kind == "slices" else name: scores for name, scores in report[kind].items()}
        for kind, title in _SECTIONS.items()
    }
    chunks = html_template(__package__, "report.html").generate(
        report=report, sections=sections, names=names, errors=list(_errors(instances))
    )
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8") as file:
        file.writelines(chunks)
