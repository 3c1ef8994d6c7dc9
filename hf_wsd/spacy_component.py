"""The spaCy component `hf_wsd`. It needs the `spacy` extra."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from spacy.tokens import Doc, Span, Token

import hf_wsd_spacy  # noqa: F401  It defines the attributes.

from .corpora import parse_record
from .inference import WordSenseDisambiguationPipeline
from .inference.predictor import is_forked
from .inventory import PARTS_OF_SPEECH, SenseInventory
from .inventory.pos import POS_BY_TAG

SPANS_KEY = "senses"


class SenseTagger:
    """Sets `._.sense`, the sense's id, and `._.wsd`, the whole result, on tokens and on `doc.spans["senses"]`.

    Args:
        on_cpu: Loads the pipeline again, for the processes that `n_process` forks. Those cannot use a GPU.
    """

    def __init__(
        self,
        wsd: WordSenseDisambiguationPipeline,
        top_k: int | None = None,
        on_cpu: Callable[[], WordSenseDisambiguationPipeline] | None = None,
    ) -> None:
        self.on_cpu = on_cpu
        self.wsd = wsd
        self.top_k = top_k

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 128) -> Iterator[Doc]:
        if self.on_cpu is not None and is_forked() and self.wsd.model.device.type != "cpu":
            self._parents, self.wsd = self.wsd, self.on_cpu()  # Kept, since freeing it would call the GPU too.
        docs = iter(docs)
        while batch := list(itertools.islice(docs, batch_size)):
            records = [{"text": doc.text, "targets": self._targets(doc)} for doc in batch]
            for doc, results in zip(batch, self.wsd(records, top_k=self.top_k, progress=False), strict=True):
                _annotate(doc, [result for result in results if result["sense"] is not None])
                yield doc

    def _targets(self, doc: Doc) -> list[dict[str, Any]] | None:
        """Expressions and glossary terms come from the target finder, and single words from spaCy's tags, if any."""
        resolver = self.wsd.predictor.processor.resolver
        if not resolver.inventory.is_english:
            return [target for token in doc if (target := _tagged_word(token, resolver.inventory))]
        if not any(map(doc.has_annotation, ("POS", "TAG", "LEMMA"))):
            return None
        targets: dict[int, dict[str, Any]] = {}
        settled: set[int] = set()
        for found in resolver.resolve(parse_record(doc.text)):
            span = doc.char_span(found.target.start, found.target.end)
            if span is not None:
                targets[span.start] = _target(span, found.lemma, found.pos)
                if len(span) > 1 or "_" in (found.lemma or "") or any(sense.synset is None for sense in found.senses):
                    settled.update(range(span.start, span.end))
        for token in doc:
            if token.i in settled or token.is_space:
                continue
            found_here = targets.pop(token.i, {})
            tag = token.pos_ or token.tag_
            pos = POS_BY_TAG.get(tag) if tag else found_here.get("pos")
            # A name or an auxiliary has a sense only now and then, and the finder knows when.
            if pos is None or (tag in ("PROPN", "NNP", "NNPS", "AUX") and not found_here):
                continue
            lemma = token.lemma_ if resolver.senses(token.lemma_, pos, token.text) else None
            lemma = lemma or (found_here["lemma"] if found_here.get("pos") == pos else None)
            targets[token.i] = _target(doc[token.i : token.i + 1], lemma, pos)
        return [targets[first] for first in sorted(targets)]


def _target(span: Span, lemma: str | None, pos: str | None) -> dict[str, Any]:
    return {"start": span.start_char, "end": span.end_char, "lemma": lemma, "pos": pos}


def _tagged_word(token: Token, inventory: SenseInventory) -> dict[str, Any] | None:
    """Return a target from spaCy's analysis alone. A token with no part of speech may have any."""
    if token.is_space or token.pos_ not in ("", *PARTS_OF_SPEECH):
        return None
    pos = token.pos_ or None
    lemma = next((form for form in (token.lemma_, token.text) if inventory.senses(form, pos)), None)
    return None if lemma is None else _target(token.doc[token.i : token.i + 1], lemma, pos)


def _annotate(doc: Doc, results: list[dict[str, Any]]) -> None:
    for token in doc:
        if token._.wsd is not None:
            token._.wsd = None
    spans = []
    for result in results:
        span = doc.char_span(result["start"], result["end"], label=result["sense"])
        if span is not None:  # The finder's words need not be spaCy's.
            spans.append(span)
            for token in span:
                token._.wsd = result
    doc.spans[SPANS_KEY] = spans
