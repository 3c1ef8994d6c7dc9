"""Finding the targets of raw English text, with their lemmas and parts of speech."""

import bisect
import itertools
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from ..errors import WSDError
from ..files import FORMAT_VERSION, StrPath, check_format_version, replacing
from ..padding import length_batches
from .choices import Option, shortlist
from .finder_features import READING_FEATURES, reading_features, word_features
from .finder_network import FinderNetwork
from .lexicon import Lexicon, Reading
from .phrasal_verbs import particle_of
from .words import Word, split_words

SHIPPED_FINDER = Path(__file__).parents[1] / "pretrained" / "target_finder.safetensors"

# The network reads a long text in blocks, each with this many words of context on both sides.
_BLOCK, _MARGIN = 2000, 40
_WORDS_AT_ONCE = 10_000
# Taken off the logit of a reading with a space in it. SemCor joins words more readily than other text is annotated.
_EXPRESSION_PENALTY = 2.0


class FoundTarget(NamedTuple):
    start: int
    end: int
    lemma: str
    pos: str


class _Question(NamedTuple):
    """The readings to score, among words for which the lexicon has `offered` these."""

    words: list[Word]
    offered: list[Reading]
    asked: list[Reading]


class _Block(NamedTuple):
    """A stretch of a question's words, and which of its asked readings start there."""

    question: int
    start: int
    end: int
    offered: list[Reading]
    asked: list[int]


def _blocks(questions: Sequence[_Question]) -> Iterator[_Block]:
    for number, (words, offered, asked) in enumerate(questions):
        firsts = [reading.first for reading in offered]
        members: dict[int, list[int]] = {}
        for index, reading in enumerate(asked):
            members.setdefault(reading.first // _BLOCK, []).append(index)
        for block, indices in members.items():
            start, end = max(0, block * _BLOCK - _MARGIN), min(len(words), (block + 1) * _BLOCK + _MARGIN)
            context = offered[bisect.bisect_left(firsts, start) : bisect.bisect_left(firsts, end)]
            yield _Block(number, start, end, context, indices)


def _has_space(words: Sequence[Word], reading: Reading) -> bool:
    return any(words[index].end < words[index + 1].start for index in range(reading.first, reading.last))


def _is_free(taken: Sequence[FoundTarget], start: int, end: int) -> bool:
    following = bisect.bisect_right(taken, start, key=lambda target: target.end)
    return following == len(taken) or taken[following].start >= end


def _options(
    words: Sequence[Word], rivals: Iterable[tuple[Reading, float]], lexicon: Lexicon, taken: Sequence[FoundTarget]
) -> Iterator[Option[FoundTarget]]:
    """Yield each reading and, after a verb, the phrasal verb that it makes with a later particle."""
    for (first, last, lemma, pos, _), logit in rivals:
        target = FoundTarget(words[first].start, words[last].end, lemma, pos)
        yield Option(target.start, target, logit, frozenset(word.start for word in words[first + 1 : last + 1]))
        if pos == "VERB" and first == last and (particle := particle_of(words, first)):
            phrasal, word = target._replace(lemma=f"{lemma}_{particle.word.form}"), particle.word
            if lexicon.inventory.senses(phrasal.lemma, pos) and _is_free(taken, word.start, word.end):
                yield Option(target.start, phrasal, logit + particle.logit, frozenset({word.start}))


class TargetFinder:
    """Chooses among the readings that a `Lexicon` offers. It is small, and always runs on the CPU.

    Args:
        vocabulary: The features that the network has vectors for, from id 1.
        threshold: A word starts a target if the probability that it does is above this.
    """

    def __init__(self, network: FinderNetwork, vocabulary: Sequence[str], threshold: float) -> None:
        self.network = network
        self.threshold = threshold
        self.ids = {feature: index for index, feature in enumerate(vocabulary, 1)}

    @classmethod
    def load(cls, path: StrPath = SHIPPED_FINDER) -> "TargetFinder":
        try:
            with safe_open(path, "pt") as file:
                settings = json.loads(file.metadata()["hf_wsd"])
                weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        except (OSError, SafetensorError, KeyError, TypeError) as error:
            raise WSDError(f"{path}: cannot read a target finder here ({error}).") from error
        check_format_version(settings["format_version"], f"The target finder {path}")
        with torch.random.fork_rng(devices=[]):  # Loading must not move the caller's random state.
            features, size = weights["features.weight"].shape
            network = FinderNetwork(features, size, weights["lstm.weight_hh_l0"].shape[1])
        network.load_state_dict(weights)
        return cls(network.float().eval(), settings["vocabulary"], settings["threshold"])

    def save(self, path: StrPath) -> None:
        """Write one safetensors file, with the weights rounded to fp16."""
        settings = {"format_version": FORMAT_VERSION, "threshold": self.threshold, "vocabulary": list(self.ids)}
        weights = {name: weight.half() for name, weight in self.network.state_dict().items()}
        with replacing(path) as temporary:
            temporary.write_bytes(save(weights, {"hf_wsd": json.dumps(settings, separators=(",", ":"))}))

    def feature_ids(self, features: Sequence[Sequence[str]]) -> Tensor:
        ids = map(self.ids.get, itertools.chain.from_iterable(features), itertools.repeat(0))
        return torch.from_numpy(np.fromiter(ids, np.int64)).view(len(features), len(features[0]) if features else 0)

    def find(self, text: str, lexicon: Lexicon) -> list[FoundTarget]:
        """Return the likeliest targets of a text, in order. They never overlap."""
        return [best.reading for (best,) in self.choices_in_each([(text, ())], lexicon)[0]]

    def choices_in_each(
        self, texts: Sequence[tuple[str, Sequence[FoundTarget]]], lexicon: Lexicon, margin: float = 0
    ) -> list[list[list[Option[FoundTarget]]]]:
        """Return the `shortlist` of each text's readings. Each text comes with targets, in order, that are certain."""
        questions = []
        for text, taken in texts:
            words = split_words(text)
            readings = lexicon.readings(words)
            asked = [
                reading for reading in readings if _is_free(taken, words[reading.first].start, words[reading.last].end)
            ]
            questions.append(_Question(words, readings, asked))
        scored = zip(questions, self._score(questions, lexicon), texts, strict=True)
        return [
            list(shortlist(self._choices(question, scores, lexicon, taken), margin))
            for question, scores, (_, taken) in scored
        ]

    def _choices(
        self, question: _Question, scores: list[float], lexicon: Lexicon, taken: Sequence[FoundTarget]
    ) -> list[list[Option[FoundTarget]]]:
        choices = [[Option(target.start, target)] for target in taken]
        for _, group in itertools.groupby(zip(question.asked, scores, strict=True), key=lambda pair: pair[0].first):
            rivals = [
                (reading, score - _EXPRESSION_PENALTY * _has_space(question.words, reading)) for reading, score in group
            ]
            odds = sum(math.exp(min(score, 50)) for _, score in rivals)
            if odds / (1 + odds) > self.threshold:
                choices.append(list(_options(question.words, rivals, lexicon, taken)))
        return sorted(choices, key=lambda options: options[0].start)

    def score(self, words: list[Word], asked: list[Reading], lexicon: Lexicon) -> list[float]:
        """Return the logits of any readings, which need not be the lexicon's."""
        return self._score([_Question(words, lexicon.readings(words), asked)], lexicon)[0] if asked else []

    def weigh(
        self, text: str, choices: Sequence[Sequence[FoundTarget]], lexicon: Lexicon
    ) -> list[list[Option[FoundTarget]]]:
        """Give logits to each group of rival analyses of one span."""
        words = split_words(text)
        starts, ends = [word.start for word in words], [word.end for word in words]
        asked = []
        for start, end, lemma, pos in itertools.chain.from_iterable(choices):
            first = min(bisect.bisect_right(ends, start), len(words) - 1)
            last = max(first, bisect.bisect_left(starts, end) - 1)
            known = [r for r in lexicon.readings_of(text[start:end]) if (r.lemma, r.pos) == (lemma, pos)]
            asked.append(Reading(first, last, lemma, pos, known[0].inflected if known else True))
        scores = iter(self.score(words, asked, lexicon))
        return [[Option(target.start, target, next(scores)) for target in rivals] for rivals in choices]

    @torch.inference_mode()
    def _score(self, questions: Sequence[_Question], lexicon: Lexicon) -> list[list[float]]:
        scores = [[0.0] * len(question.asked) for question in questions]
        blocks = list(_blocks(questions))
        for rows in length_batches([block.end - block.start for block in blocks], _WORDS_AT_ONCE):
            batch = [blocks[row] for row in rows]
            with torch.autocast("cpu", enabled=False):
                values = iter(self._read(batch, questions, lexicon).tolist())
            for block in batch:
                for index in block.asked:
                    scores[block.question][index] = next(values)
        return scores

    def _read(self, blocks: list[_Block], questions: Sequence[_Question], lexicon: Lexicon) -> Tensor:
        """Return the logits of the blocks' asked readings."""
        lengths = [block.end - block.start for block in blocks]

        def tensors(readings: list[list[Reading]]) -> tuple[Tensor, Tensor]:
            features, spans = [], []
            for block, group, stop in zip(blocks, readings, itertools.accumulate(lengths), strict=True):
                features += reading_features(questions[block.question].words, group, lexicon.inventory)
                spans += [(one.first + stop - block.end, min(one.last + stop - block.end, stop - 1)) for one in group]
            return self.feature_ids(features).view(-1, READING_FEATURES), torch.tensor(spans).long().view(-1, 2)

        words = [word for block in blocks for word in questions[block.question].words[block.start : block.end]]
        offered = [block.offered for block in blocks]
        asked = [[questions[block.question].asked[index] for index in block.asked] for block in blocks]
        context = tensors(offered)
        states = self.network.read(self.feature_ids(list(map(word_features, words)))[None], *context, lengths)
        return self.network.score(states, *(context if asked == offered else tensors(asked)))
