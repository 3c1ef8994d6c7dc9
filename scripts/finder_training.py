"""Training the target finder."""

import random
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import torch
from finder_data import FinderExample
from torch import Tensor, nn
from tqdm.auto import tqdm

from hf_wsd.targets.finder import TargetFinder
from hf_wsd.targets.finder_features import READING_FEATURES
from hf_wsd.targets.finder_network import FinderNetwork
from hf_wsd.targets.lexicon import Lexicon

_BATCH_WORDS = 1200
_MIN_FEATURE_COUNT = 3
#: How often a word or lemma is hidden, so that the network also learns to do without knowing it.
_IDENTITY_DROPOUT = 0.15
_TAG_WEIGHT = 0.3


class _Batch(NamedTuple):
    words: Tensor
    readings: Tensor
    spans: Tensor
    right_readings: Tensor
    right_none: Tensor
    tags: Tensor


def train_finder(examples: Sequence[FinderExample], epochs: int, threshold: float, seed: int) -> TargetFinder:
    torch.manual_seed(seed)
    rng = random.Random(seed)
    counts = Counter(feature for example in examples for row in example.words + example.readings for feature in row)
    vocabulary = [feature for feature, count in counts.items() if count >= _MIN_FEATURE_COUNT]
    network = FinderNetwork(len(vocabulary) + 1)
    finder = TargetFinder(network, vocabulary, threshold)
    tags = sorted({tag for example in examples for tag in example.tags if tag})
    tagger = nn.Linear(network.no_target.in_features, len(tags))

    # Texts of one length go together, so the LSTM never reads padding.
    by_length: dict[int, list[FinderExample]] = {}
    for example in rng.sample(examples, len(examples)):
        by_length.setdefault(len(example.words), []).append(example)
    batches = [
        _batch(group[start : start + size], finder, tags)
        for length, group in by_length.items()
        for size in [max(1, _BATCH_WORDS // length)]
        for start in range(0, len(group), size)
    ]
    weights = [*network.parameters(), *tagger.parameters()]
    optimizer = torch.optim.AdamW(weights, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 6e-3, total_steps=epochs * len(batches), pct_start=0.1)
    for batch in tqdm([batch for _ in range(epochs) for batch in rng.sample(batches, len(batches))], "Target finder"):
        (_loss(network, tagger, batch) / _BATCH_WORDS).backward()
        nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    network.eval()
    return finder


def _batch(examples: list[FinderExample], finder: TargetFinder, tags: list[str]) -> _Batch:
    length = len(examples[0].words)
    spans = [
        (row * length + first, row * length + last) for row, one in enumerate(examples) for first, last in one.spans
    ]
    return _Batch(
        torch.stack([finder.feature_ids(one.words) for one in examples]),
        finder.feature_ids([row for one in examples for row in one.readings]).view(-1, READING_FEATURES),
        torch.tensor(spans, dtype=torch.long).view(-1, 2),
        torch.tensor([right for one in examples for right in one.right_readings], dtype=torch.bool),
        torch.tensor([right for one in examples for right in one.right_none]),
        torch.tensor([tags.index(tag) if tag else -100 for one in examples for tag in one.tags]),
    )


def _loss(network: FinderNetwork, tagger: nn.Linear, batch: _Batch) -> Tensor:
    """Sum, over words, minus the log of the probability of their allowed answers."""
    words, readings = batch.words.clone(), batch.readings.clone()
    for ids in (words[..., 0], readings[..., 0]):
        ids.masked_fill_(torch.rand(ids.shape) < _IDENTITY_DROPOUT, 0)
    states = network.read(words, readings, batch.spans)
    odds = network.score(states, readings, batch.spans).double().exp()
    firsts = batch.spans[:, 0]
    everything = odds.new_ones(len(states)).index_add(0, firsts, odds)
    allowed = batch.right_none.double().index_add(0, firsts, odds * batch.right_readings)
    known = allowed > 0
    tag_loss = nn.functional.cross_entropy(tagger(states), batch.tags, reduction="sum")
    return (everything[known].log() - allowed[known].log()).sum() + _TAG_WEIGHT * tag_loss


def score_finder(finder: TargetFinder, examples: Collection[FinderExample], lexicon: Lexicon) -> dict[str, float]:
    """Compare found targets with annotated ones: span, lemma and part of speech must all agree."""
    found = right = spans = 0
    for example in examples:
        targets = finder.find(example.text, lexicon)
        found += len(targets)
        right += len(set(targets) & set(example.targets))
        spans += len({target[:2] for target in targets} & {target[:2] for target in example.targets})
    total = sum(len(example.targets) for example in examples)
    return {"precision": right / max(found, 1), "recall": right / total, "span_recall": spans / total}
