"""Finding the targets of raw English text, with their lemmas and parts of speech."""

import bisect
import itertools
import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from ..errors import WSDError
from ..files import FORMAT_VERSION, StrPath, check_format_version, replacing
from .finder_features import READING_FEATURES, reading_features, word_features
from .finder_network import FinderNetwork
from .lexicon import Lexicon, Reading
from .words import Word, split_words

SHIPPED_FINDER = Path(__file__).parents[1] / "pretrained" / "target_finder.safetensors"

# The network reads a long text in blocks, each with this many words of context on both sides.
_BLOCK, _MARGIN = 2000, 40
# Taken off the logit of a reading with a space in it. SemCor joins words more readily than other text is annotated.
_EXPRESSION_PENALTY = 2.0


class FoundTarget(NamedTuple):
    start: int
    end: int
    lemma: str
    pos: str


def _has_space(words: Sequence[Word], reading: Reading) -> bool:
    return any(words[index].end < words[index + 1].start for index in range(reading.first, reading.last))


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
        settings = {
            "format_version": FORMAT_VERSION,
            "threshold": self.threshold,
            "vocabulary": list(self.ids),
        }
        weights = {name: weight.half() for name, weight in self.network.state_dict().items()}
        with replacing(path) as temporary:
            temporary.write_bytes(save(weights, {"hf_wsd": json.dumps(settings, separators=(",", ":"))}))

    def feature_ids(self, features: Sequence[Sequence[str]]) -> Tensor:
        return torch.tensor([[self.ids.get(feature, 0) for feature in row] for row in features], dtype=torch.long)

    def find(self, text: str, lexicon: Lexicon, taken: Sequence[FoundTarget] = ()) -> list[FoundTarget]:
        """Return the targets of a text, in order. They never overlap, and `taken`, also in order, are among them."""
        words = split_words(text)
        readings = lexicon.readings(words)
        starts, ends = [target.start for target in taken], [target.end for target in taken]
        asked = [
            reading
            for reading in readings
            if bisect.bisect_right(ends, words[reading.first].start)
            == bisect.bisect_left(starts, words[reading.last].end)
        ]
        scored = zip(asked, self._score(words, readings, asked, lexicon), strict=True)
        found = list(taken)
        free = 0
        for first, group in itertools.groupby(scored, key=lambda pair: pair[0].first):
            rivals = [(reading, score - _EXPRESSION_PENALTY * _has_space(words, reading)) for reading, score in group]
            odds = sum(math.exp(min(score, 50)) for _, score in rivals)
            if first >= free and odds / (1 + odds) > self.threshold:
                best = max(rivals, key=lambda pair: pair[1])[0]
                found.append(FoundTarget(words[first].start, words[best.last].end, best.lemma, best.pos))
                free = best.last + 1
        return sorted(found)

    def score(self, words: list[Word], asked: list[Reading], lexicon: Lexicon) -> list[float]:
        """Return the logits of any readings, which need not be the lexicon's."""
        return self._score(words, lexicon.readings(words), asked, lexicon) if asked else []

    def choose(self, text: str, choices: Sequence[Sequence[FoundTarget]], lexicon: Lexicon) -> list[FoundTarget]:
        """Return the likeliest of each group of rival analyses of one span."""
        words = split_words(text)
        starts, ends = [word.start for word in words], [word.end for word in words]
        asked = []
        for start, end, lemma, pos in itertools.chain.from_iterable(choices):
            first = min(bisect.bisect_right(ends, start), len(words) - 1)
            last = max(first, bisect.bisect_left(starts, end) - 1)
            known = [r for r in lexicon.readings_of(text[start:end]) if (r.lemma, r.pos) == (lemma, pos)]
            asked.append(Reading(first, last, lemma, pos, known[0].inflected if known else True))
        scores = iter(self.score(words, asked, lexicon))
        return [max(rivals, key=lambda _: next(scores)) for rivals in choices]

    @torch.no_grad()
    def _score(self, words: list[Word], offered: list[Reading], asked: list[Reading], lexicon: Lexicon) -> list[float]:
        """Score the `asked` readings, in a text where the lexicon has `offered` these."""
        if not asked:
            return []

        def tensors(readings: list[Reading], origin: int) -> tuple[Tensor, Tensor]:
            ids = self.feature_ids(reading_features(words, readings, lexicon.inventory))
            spans = torch.tensor([(reading.first, reading.last) for reading in readings], dtype=torch.long)
            return ids.view(-1, READING_FEATURES), spans.view(-1, 2) - origin

        firsts = [reading.first for reading in offered]
        blocks: dict[int, list[int]] = {}
        for index, reading in enumerate(asked):
            blocks.setdefault(reading.first // _BLOCK, []).append(index)
        scores = [0.0] * len(asked)
        with torch.autocast("cpu", enabled=False):
            for block, indices in blocks.items():
                start, end = max(0, block * _BLOCK - _MARGIN), min(len(words), (block + 1) * _BLOCK + _MARGIN)
                context = offered[bisect.bisect_left(firsts, start) : bisect.bisect_left(firsts, end)]
                word_ids = self.feature_ids([word_features(word) for word in words[start:end]])
                context_tensors = tensors(context, start)
                states = self.network.read(word_ids[None], *context_tensors)
                own = [asked[index] for index in indices]
                ids, spans = context_tensors if own == context else tensors(own, start)
                values = self.network.score(states, ids, spans.clamp(max=end - start - 1))
                for index, value in zip(indices, values.tolist(), strict=True):
                    scores[index] = value
        return scores
