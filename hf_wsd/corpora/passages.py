"""Joining a document's sentences into records."""

from collections.abc import Iterable, Iterator
from typing import Any

#: A token's text, and its target's fields (all but the offsets) if it is one.
Token = tuple[str, dict[str, Any] | None]


def passages(document: str, sentences: Iterable[list[Token]], max_words: int) -> Iterator[dict[str, Any]]:
    """Yield records of consecutive whole sentences. Only a single sentence may exceed `max_words`."""
    tokens: list[Token] = []
    words = 0
    for sentence in sentences:
        length = sum(len(text.split()) for text, _ in sentence)
        if tokens and words + length > max_words:
            yield _record(document, tokens)
            tokens, words = [], 0
        tokens += sentence
        words += length
    if tokens:
        yield _record(document, tokens)


def _record(document: str, tokens: list[Token]) -> dict[str, Any]:
    targets = []
    start = 0
    for text, target in tokens:
        if target is not None:
            targets.append(target | {"start": start, "end": start + len(text)})
        start += len(text) + 1
    return {"document": document, "text": " ".join(text for text, _ in tokens), "targets": targets}
