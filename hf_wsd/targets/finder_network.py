"""The target finder's network: a small BiLSTM that scores readings against "no target here"."""

from torch import Tensor, cat, nn
from torch.nn.utils.rnn import pack_sequence, unpack_sequence


class FinderNetwork(nn.Module):
    """Feature 0 stands for any feature outside the vocabulary, and its vector is zero."""

    def __init__(self, num_features: int, feature_size: int = 32, hidden_size: int = 96) -> None:
        super().__init__()
        self.features = nn.Embedding(num_features, feature_size, padding_idx=0)
        nn.init.normal_(self.features.weight[1:].detach(), std=0.1)
        self.reading = nn.Sequential(nn.Linear(2 * feature_size, 2 * feature_size), nn.ReLU())
        self.lstm = nn.LSTM(
            4 * feature_size, hidden_size, num_layers=2, bidirectional=True, batch_first=True, dropout=0.2
        )
        self.dropout = nn.Dropout(0.2)
        self.no_target = nn.Linear(2 * hidden_size, 1)
        self.scorer = nn.Sequential(
            nn.Linear(4 * hidden_size + 2 * feature_size, hidden_size), nn.ReLU(), nn.Linear(hidden_size, 1)
        )

    def read(self, words: Tensor, readings: Tensor, spans: Tensor, lengths: list[int] | None = None) -> Tensor:
        """Return a state for each word, `[B × L, 2h]`.

        Args:
            words: Feature ids `[B, L, F]` of B texts of the same length.
            readings: Feature ids `[R, F']` of all their readings.
            spans: `[R, 2]`: each reading's first and last word, counted through the whole batch.
            lengths: Those of the texts that a single row holds end to end.
        """
        embedded = self._embed(words).flatten(0, 1)
        vectors = self.reading(self._embed(readings))
        offered = vectors.new_zeros(len(embedded), vectors.shape[1]).index_add(0, spans[:, 0], vectors)
        inputs = self.dropout(cat([embedded, offered], 1)).unflatten(0, words.shape[:2])
        if lengths is None:
            return self.dropout(self.lstm(inputs)[0].flatten(0, 1))
        packed = pack_sequence(list(inputs[0].split(lengths)), enforce_sorted=False)
        return self.dropout(cat(unpack_sequence(self.lstm(packed)[0])))

    def score(self, states: Tensor, readings: Tensor, spans: Tensor) -> Tensor:
        """Return each reading's log odds `[R]` against no target starting at its first word."""
        first, last = states[spans[:, 0]], states[spans[:, 1]]
        vectors = self.reading(self._embed(readings))
        return (self.scorer(cat([first, last, vectors], 1)) - self.no_target(first)).squeeze(1)

    def _embed(self, ids: Tensor) -> Tensor:
        """The identity of a word or lemma gets its own half of the vector; the other features share one."""
        vectors = self.features(ids)
        return cat([vectors[..., 0, :], vectors[..., 1:, :].sum(-2)], -1)
