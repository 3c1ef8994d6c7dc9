"""Optional parts that add to what a sense's gloss says. The paper's model has none of them."""

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers import initialization as init

from ..base import SelfInitialising
from .configuration import DisentangledBiEncoderConfig
from .layers import ZeroStartLinear, full_precision, unit_rms
from .tower import Tower


class Centre(SelfInitialising):
    """Subtracts the mean vector, which an encoder's outputs share and which tells no sense from another."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.mean = nn.Buffer(torch.zeros(size))

    def reset_parameters(self) -> None:
        init.zeros_(self.mean)

    @property
    def is_fitted(self) -> bool:
        return bool(self.mean.any())

    @torch.no_grad()
    def fit(self, vectors: Tensor) -> None:
        self.mean.copy_(unit_rms(vectors.float()).mean(0))

    def forward(self, vectors: Tensor) -> Tensor:
        return unit_rms(vectors) - self.mean


class SemanticFields(SelfInitialising):
    """A learned vector for each of WordNet's lexicographer files, such as `noun.animal`."""

    def __init__(self, files: int, size: int) -> None:
        super().__init__()
        self.vectors = nn.Parameter(torch.zeros(files, size))

    def reset_parameters(self) -> None:
        init.zeros_(self.vectors)

    def forward(self, files: Tensor) -> Tensor:
        """Map each sense's file `[S]` to `[S, n]`. A sense with none has -1, and gets zeros."""
        return nn.functional.embedding(files.clamp(min=0), self.vectors) * (files >= 0)[:, None]


class LinkedMean(SelfInitialising):
    """Averages the vectors that each sense is linked to. Its result starts as half of that mean."""

    def __init__(self, size: int, rank: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(()))
        self.map = nn.Sequential(nn.Linear(size, rank), ZeroStartLinear(rank, size))

    def reset_parameters(self) -> None:
        init.constant_(self.weight, 0.5)

    def forward(self, senses: int, vectors: Tensor, links: Tensor) -> Tensor:
        """Return `[senses, n]`. Each row of `links` `[K, 2]` is a sense and a row of `vectors` `[V, n]`."""
        sums = vectors.new_zeros(senses, vectors.shape[1]).index_add(0, links[:, 0], vectors[links[:, 1]])
        means = unit_rms(sums)
        return self.weight * means + self.map(means)


class LinkedSenses(nn.Module):
    """What a sense's example sentences and its related senses' glosses say of it."""

    def __init__(self, config: DisentangledBiEncoderConfig) -> None:
        super().__init__()
        self.config = config
        self.example_tower = Tower("frozen", config.example_layers, "mean")
        self.example_centre = Centre(config.hidden_size)
        self.examples = LinkedMean(config.hidden_size, config.link_rank)
        self.related = LinkedMean(config.hidden_size, config.link_rank)

    def forward(
        self,
        encoder: PreTrainedModel,
        senses: int,
        glosses: Tensor,
        related_links: Tensor,
        example_links: Tensor,
        example_input_ids: Tensor,
        example_attention_mask: Tensor,
        example_spans: Tensor,
    ) -> Tensor:
        """Return `[senses, n]`.

        Args:
            glosses: `[G, n]`: the senses' own gloss vectors, and then those of related senses.
            related_links, example_links: `[K, 2]`: a sense, and a gloss or an example that it is linked to.
            example_input_ids, example_attention_mask: `[E, L]`.
            example_spans: `[E, 3]`: each example's row, and where the sense's word starts and ends in it.
        """
        examples = self.example_tower(encoder, example_input_ids, example_attention_mask, example_spans)
        if self.training:  # A glossary has no related senses, so the model must learn to do without them.
            kept = torch.rand(senses, device=glosses.device) >= self.config.related_dropout
            related_links = related_links[kept[related_links[:, 0]]]
        with full_precision(glosses):
            examples = unit_rms(self.example_centre(examples.to(glosses.dtype)))
            return self.examples(senses, examples, example_links) + self.related(senses, glosses, related_links)
