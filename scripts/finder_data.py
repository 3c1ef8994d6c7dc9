"""SemCor as training data for the target finder."""

import bisect
import random
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from hf_wsd.corpora.semcor import VERBS_ONLY, SemcorToken
from hf_wsd.inventory.pos import POS_BY_TAG, split_sense_key
from hf_wsd.targets.finder import FoundTarget
from hf_wsd.targets.finder_features import reading_features, word_features
from hf_wsd.targets.lexicon import Lexicon, Reading
from hf_wsd.targets.words import split_words

Sentence = list[SemcorToken]


@dataclass
class FinderExample:
    """A text as features, with what SemCor allows at each word.

    Attributes:
        right_readings: For each reading, whether it is an allowed answer at its first word.
        right_none: For each word, whether "no target" is allowed. A word with no allowed answer is not trained on.
        tags: For each word its Penn tag, or None. Predicting it is a side task that teaches syntax.
        targets: The annotated targets, names aside.
    """

    text: str
    words: list[list[str]]
    readings: list[list[str]]
    spans: list[tuple[int, int]]
    right_readings: list[bool]
    right_none: list[bool]
    tags: list[str | None]
    targets: list[FoundTarget]


def document_examples(
    name: str, sentences: list[Sentence], lexicon: Lexicon, rng: random.Random | None
) -> Iterator[FinderExample]:
    """Yield a document's sentences or, given `rng`, runs of them in the forms that people type."""
    discounts = Counter(
        analysis
        for sentence in sentences
        for token in sentence
        for key in token.keys
        if (analysis := split_sense_key(key))
    )
    start = 0
    while start < len(sentences):
        length = rng.choice((1, 1, 1, 2, 3)) if rng else 1
        tokens = [token for sentence in sentences[start : start + length] for token in sentence]
        start += length
        recase: Callable[[str], str] = str
        if rng:
            recase = rng.choices((str, str.lower, str.upper, str.title), (88, 7, 3, 2))[0]
            if len(tokens) > 1 and tokens[-1].text == "." and rng.random() < 0.1:
                tokens.pop()
        if tokens:
            texts = [recase(token.text) for token in tokens]
            yield _example(tokens, texts, lexicon, discounts, name.startswith(VERBS_ONLY), recase is str)


def _example(
    tokens: Sentence,
    texts: list[str],
    lexicon: Lexicon,
    discounts: Counter[tuple[str, str]],
    verbs_only: bool,
    cased: bool,
) -> FinderExample:
    text = " ".join(texts)
    words = split_words(text)
    readings = lexicon.readings(words)
    starts = [word.start for word in words]
    firsts = [reading.first for reading in readings]
    right_readings, right_none = [False] * len(readings), [False] * len(words)
    tags: list[str | None] = [None] * len(words)
    targets = []
    start = 0
    for token, written in zip(tokens, texts, strict=True):
        end = start + len(written)
        first, stop = bisect.bisect_left(starts, start), bisect.bisect_left(starts, end)
        rivals = range(bisect.bisect_left(firsts, first), bisect.bisect_right(firsts, first))
        analysis = split_sense_key(token.keys[0]) if token.keys and not token.is_name else None
        if stop == first + 1:
            tags[first] = (token.tag or "mark")[:2]
        if analysis and token.keys[0] in lexicon.inventory:
            targets.append(FoundTarget(start, end, *analysis))
        for index in rivals:
            right_readings[index] = _is_right(readings[index], token, analysis, stop - 1, verbs_only)
        # In one case throughout, the words of a name cannot be told from common words.
        if not (analysis or token.is_undecided) and (cased or not token.is_name):
            for index in range(first, stop) if token.is_name or stop == first + 1 else ():
                right_none[index] = True
        start = end + 1
    return FinderExample(
        text,
        [word_features(word) for word in words],
        reading_features(words, readings, lexicon.inventory, discounts),
        [(reading.first, reading.last) for reading in readings],
        right_readings,
        right_none,
        tags,
        targets,
    )


def _is_right(
    reading: Reading, token: SemcorToken, analysis: tuple[str, str] | None, last: int, verbs_only: bool
) -> bool:
    if analysis:
        return (reading.last, reading.lemma, reading.pos) == (last, *analysis)
    if token.is_name:
        return reading.last == last > reading.first and reading.pos == "NOUN"  # WordNet may list the name by now.
    if verbs_only and token.is_undecided and token.tag not in ("NNP", "NNPS"):
        # Only the tag is known here. Whether the word starts an expression was never decided.
        return reading.pos == POS_BY_TAG.get(token.tag or "") or reading.last > reading.first
    return False
