"""XL-WSD's kind of baseline (Pasini et al. 2021): a classifier over synsets on a frozen encoder, with no glosses."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from tqdm.auto import tqdm
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from ..corpora.records import parse_records
from ..inventory import Sense
from ..modeling.bi_encoder.pooling import pool
from ..padding import batch_tokens, length_batches, pad_ids
from ..processing.windows import Ids, place_targets
from ..runtime.precision import autocast, has_fast_bf16
from ..targets import ResolvedTarget
from ..targets.gold import align_with_gold
from ..targets.resolver import TargetResolver

_SUMMED_LAYERS = 4
_WINDOW = 160
_BATCH = 512
_EPOCHS = 3
_LEARNING_RATE = 2e-3

#: Labelled targets, and their vectors `[T, n]`.
Encoded = tuple[list[ResolvedTarget], Tensor]


@torch.no_grad()
def encode_labelled(
    backbone: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, resolver: TargetResolver, corpus: Iterable[Any]
) -> Encoded:
    """A target's vector is the sum of the top four layers, averaged over its subwords."""
    targets: list[ResolvedTarget] = []
    spans: dict[Ids, list[tuple[int, int, int]]] = {}
    for record in align_with_gold((record for record in parse_records(corpus) if record.targets), resolver):
        labelled = [resolved for resolved in resolver.resolve(record) if resolved.target.gold]
        offsets = [(resolved.target.start, resolved.target.end) for resolved in labelled]
        places = place_targets(tokenizer, record.text, offsets, _WINDOW)
        for row, (window, start, end) in enumerate(places, len(targets)):
            spans.setdefault(window, []).append((row, start, end))
        targets += labelled
    windows, device = list(spans), backbone.device
    vectors = torch.empty(len(targets), backbone.config.hidden_size)
    groups = length_batches([len(window) for window in windows], batch_tokens(device))
    for group in tqdm(list(groups), "Targets", delay=5, leave=False):
        ids, mask = pad_ids([windows[index] for index in group], tokenizer.pad_token_id)
        with _fast(device):
            layers = backbone(input_ids=ids.to(device), attention_mask=mask.to(device), output_hidden_states=True)
        table = torch.tensor([(row, at, *span) for at, i in enumerate(group) for row, *span in spans[windows[i]]])
        summed = torch.stack(layers.hidden_states[-_SUMMED_LAYERS:]).sum(0).cpu()
        vectors[table[:, 0]] = pool(summed, table[:, 1:], "mean")
    return targets, vectors


def _fast(device: torch.device) -> torch.autocast:
    return autocast("bf16" if has_fast_bf16(device) else "fp32", device)


def _concept(sense: Sense) -> str:
    return sense.synset or sense.key


class SynsetClassifier:
    """Standardises a vector, and scores every training synset through one hidden layer. Making one trains it."""

    def __init__(self, training: Encoded, seed: int, device: torch.device) -> None:
        self.classes: dict[str, int] = {}
        pairs = [
            (row, self.classes.setdefault(_concept(sense), len(self.classes)))
            for row, resolved in enumerate(training[0])
            for sense in resolved.senses
            if sense.key in resolved.target.gold
        ]
        rows, labels = torch.tensor(pairs, device=device).T
        vectors, size = training[1].to(device), training[1].shape[1]
        self.mean, self.deviation = vectors.mean(0), vectors.std(0, correction=0).clamp(min=1e-6)
        torch.manual_seed(seed)
        self.hidden = nn.Sequential(nn.Linear(size, size), nn.SiLU()).to(device)
        self.output = nn.Linear(size, len(self.classes), bias=False).to(device)
        batches = [batch for _ in range(_EPOCHS) for batch in torch.randperm(len(rows)).split(_BATCH)]
        optimizer = torch.optim.AdamW([*self.hidden.parameters(), self.output.weight], _LEARNING_RATE, fused=True)
        schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, len(batches))
        for batch in tqdm(batches, "Classifier", delay=5, leave=False):
            with _fast(device):
                loss = nn.functional.cross_entropy(self.output(self._features(vectors[rows[batch]])), labels[batch])
            loss.backward()
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()

    def _features(self, vectors: Tensor) -> Tensor:
        return self.hidden((vectors.to(self.mean.device) - self.mean) / self.deviation)

    @torch.no_grad()
    def answers(self, test: Encoded) -> list[Sequence[str]]:
        """Choose among the candidates that training had. Where it had none, every candidate shares the answer."""
        answers: list[Sequence[str]] = []
        for resolved, features in zip(test[0], self._features(test[1]), strict=True):
            if known := [sense for sense in resolved.senses if _concept(sense) in self.classes]:
                scores = self.output.weight[[self.classes[_concept(sense)] for sense in known]] @ features
                answers.append([known[int(scores.argmax())].key])
            else:
                answers.append([sense.key for sense in resolved.senses])
        return answers
