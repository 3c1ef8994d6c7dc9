"""Reading SemCor 3.0 as nltk distributes it."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

from ..errors import WSDError
from ..inventory import SenseInventory
from ..inventory.nltk_data import find_nltk_corpus
from ..inventory.pos import split_sense_key
from ..inventory.sense import normalize_sense_key
from .corrections import Corrections
from .passages import Token, passages

logger = logging.getLogger(__name__)

#: The documents under this folder have senses on their verbs only.
VERBS_ONLY = "brownv/"

_QUOTES = {"``": '"', "''": '"', "`": "'"}
_BEFORE_NOT = {"can": "ca", "won": "wo", "Can": "Ca", "Won": "Wo"}  # As the Penn Treebank splits them.


@dataclass(frozen=True, slots=True)
class SemcorToken:
    """A word, expression or punctuation mark.

    Attributes:
        tag: Its Penn part of speech; None for punctuation.
        keys: Its sense keys, which WordNet 3.0 may lack.
        is_name: It is a name, tagged as a `person`, `group` or `location`.
        is_undecided: Annotators passed over it, or found it figurative, so it may well have a sense.
        place: Its sentence's `snum`, and its own number among that sentence's elements.
    """

    text: str
    tag: str | None
    keys: tuple[str, ...]
    is_name: bool
    is_undecided: bool
    place: tuple[int, int] = (0, 0)


def semcor_documents() -> Iterator[tuple[str, list[list[SemcorToken]]]]:
    """Yield each document's name, such as `brown1/br-a01`, and its sentences."""
    # nltk's own SemCor reader loses the keys that it cannot resolve, and loads WordNet to try.
    from nltk.corpus.reader import CorpusReader

    reader = CorpusReader(find_nltk_corpus("semcor"), r"brown./tagfiles/br-.*\.xml")
    for file in reader.fileids():
        root = ElementTree.fromstring(reader.raw(file))
        name = file.replace("tagfiles/", "").removesuffix(".xml")
        yield name, [_sentence(sentence) for sentence in root.iter("s")]


def _sentence(elements: ElementTree.Element) -> list[SemcorToken]:
    texts = [(element.text or "").replace("_", " ").strip() for element in elements]
    tokens = []
    for index, (element, text, following) in enumerate(zip(elements, texts, [*texts[1:], ""], strict=True)):
        if not text:
            continue
        lemma, positions = element.get("lemma"), filter(None, element.get("lexsn", "").split(";"))
        tokens.append(
            SemcorToken(
                text=(_BEFORE_NOT if following == "n't" else _QUOTES).get(text, text),
                tag=element.get("pos"),
                keys=tuple(normalize_sense_key(f"{lemma}%{position}") for position in positions),
                is_name="pn" in element.attrib,
                is_undecided=element.get("cmd") == "tag" or element.get("ot", "notag") != "notag",
                place=(int(elements.get("snum", 0)), index),
            )
        )
    return tokens


def read_semcor(max_words: int, names: bool, corrections: Corrections) -> Iterator[dict[str, Any]]:
    wordnet, unused = SenseInventory.wordnet(), dict(corrections)
    lost: list[str] = []

    def annotate(document: str, token: SemcorToken, target_id: str) -> Token:
        gold = [key for key in token.keys if key in wordnet]
        label: dict[str, Any] = {"gold": gold, "in_counts": True}
        if correction := unused.pop((document, *token.place), None):
            if token.text not in (correction.text, _BEFORE_NOT.get(correction.text)):
                raise WSDError(f"{correction.where}: SemCor has {token.text!r} there, not {correction.text!r}.")
            label = {"gold": list(correction.senses), "no_sense": not correction.senses}
            gold = label["gold"] or gold
        if token.keys and not gold:
            lost.append(f"{token.keys[0]} at {target_id}")
        analysis = split_sense_key(gold[0]) if gold else None
        if analysis is None or (token.is_name and not names):
            return token.text, None
        return token.text, {"id": target_id, "lemma": analysis[0], "pos": analysis[1]} | label

    for name, sentences in semcor_documents():
        annotated = (
            [annotate(name, token, f"{name}.s{s:03}.t{t:03}") for t, token in enumerate(sentence)]
            for s, sentence in enumerate(sentences)
        )
        yield from passages(name, annotated, max_words)
    for correction in unused.values():
        raise WSDError(f"{correction.where}: SemCor has no such document, sentence or word.")
    if lost:
        logger.warning(
            f"SemCor: {len(lost):,} annotations have no key in WordNet 3.0 and are not targets, for example {lost[0]}."
        )


def replaced_senses(corrections: Corrections) -> Iterator[str]:
    """Yield SemCor's own senses of the words that are corrected."""
    for name, sentences in semcor_documents():
        for token in (token for sentence in sentences for token in sentence if (name, *token.place) in corrections):
            yield from token.keys
