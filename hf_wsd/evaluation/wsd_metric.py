"""The scorer as an `evaluate` metric. `evaluate.load` copies this file, so its imports are absolute."""

from collections.abc import Iterable
from typing import Any

import datasets
import evaluate

from hf_wsd.errors import WSDError
from hf_wsd.evaluation.report import Instance, build_report
from hf_wsd.inventory import SenseInventory

_INPUTS = """
Args:
    predictions: For each target a sense, a list of senses, or None if it was not answered.
    references: For each target its gold sense, or a list of them.
Returns:
    precision, recall, f1, macro_f1, targets and first_sense_f1, and the same for each part of speech
    under `pos`, and for `mfs` and `lfs` under `slices`.
"""


def _senses(value: Any) -> list[str]:
    # Left alone, evaluate would take a bare string for a list of one-letter senses.
    senses = [] if value is None else list(value) if isinstance(value, list | tuple | set) else [value]
    if not all(isinstance(sense, str) for sense in senses):
        raise WSDError(f"Expected a sense or a list of senses for each target, not {value!r}.")
    return senses


def _column(values: Any, name: str) -> list[list[str]]:
    if isinstance(values, str | dict) or not isinstance(values, Iterable):
        raise WSDError(f'{name} must be a list with one item for each target, as in ["bank%1:17:01::"].')
    return [_senses(value) for value in values]


class WSD(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        senses = datasets.List(datasets.Value("string"))
        return evaluate.MetricInfo(
            description="Micro and macro F1 for word sense disambiguation.",
            citation="Raganato, Camacho-Collados and Navigli 2017; Maru et al. 2022.",
            inputs_description=_INPUTS,
            features=datasets.Features({"predictions": senses, "references": senses}),
        )

    def add(self, *, prediction: Any = None, reference: Any = None) -> None:
        """Add one target."""
        self.add_batch(predictions=[prediction], references=[reference])

    def add_batch(self, *, predictions: Any = None, references: Any = None) -> None:
        """Add several targets."""
        answers, gold = _column(predictions, "predictions"), _column(references, "references")
        if len(answers) != len(gold) or not all(gold):
            raise WSDError(
                f"Each of the {len(answers)} predictions needs a gold sense, and {sum(map(bool, gold))} are given."
            )
        super().add_batch(predictions=answers, references=gold)

    def _compute(self, predictions: list[list[str]], references: list[list[str]]) -> dict[str, Any]:
        wordnet = SenseInventory.wordnet()
        return build_report([Instance.from_keys(*pair, wordnet) for pair in zip(references, predictions, strict=True)])
