"""Results as HTML: a page with no script and no outside file, or a fragment for a notebook."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..files import StrPath, replacing
from ..markup import html_template
from .schema import Result

#: How many senses of a word are shown, unless `top_k` says.
SHOWN_SENSES = 3


class Tagged(NamedTuple):
    """A text, its results, and the user's other columns."""

    text: str
    results: list[Result]
    columns: dict[str, Any]

    def pieces(self) -> Iterator[tuple[str, list[Result]]]:
        """Cut the text into stretches, each with the results in it. Targets that overlap share a stretch."""
        groups: list[tuple[int, int, list[Result]]] = []
        for result in sorted(self.results, key=lambda result: result["start"]):
            start, end, held = groups.pop() if groups and result["start"] < groups[-1][1] else (result["start"], 0, [])
            groups.append((start, max(end, result["end"]), [*held, result]))
        done = 0
        for start, end, held in groups:
            yield self.text[done:start], []
            yield self.text[start:end], held
            done = end
        yield self.text[done:], []


def html_chunks(texts: Iterable[Tagged], whole_page: bool = True) -> Iterator[str]:
    return html_template(__package__, "page.html").generate(texts=texts, whole_page=whole_page)


@dataclass(repr=False)
class Page:
    """Tagged texts. A notebook shows it, `save` writes it, and `str` gives the page's HTML."""

    texts: list[Tagged]

    def save(self, path: StrPath) -> None:
        with replacing(path) as temporary:
            temporary.write_text(str(self), encoding="utf-8")

    def __str__(self) -> str:
        return "".join(html_chunks(self.texts))

    def __repr__(self) -> str:
        return f"<Page of {len(self.texts):,} tagged texts>"

    def _repr_html_(self) -> str:
        return "".join(html_chunks(self.texts, whole_page=False))
