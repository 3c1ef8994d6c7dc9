"""How the trainer evaluates: by tagging as the pipeline does, and never with gold senses as context."""

import math
import time
from collections.abc import Mapping
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers.trainer_utils import PredictionOutput

from ..corpora import Record, count_senses
from ..corpora.records import parse_records
from ..errors import WSDError
from ..evaluation import Instance, build_report, predict_instances
from ..evaluation.evaluating import answered_instances
from ..evaluation.report import main_metrics
from ..inference import Prediction, Predictor
from ..sharing import record_scores
from ..sharing.history import data_name
from ..targets.gold import align_with_gold
from .frozen import FrozenOutputs
from .publishing import PublishingTrainer


class EvaluatingTrainer(PublishingTrainer):
    eval_dataset: Any
    _frozen: FrozenOutputs
    _counted: tuple[Any, Any] = (None, None)

    def evaluate(
        self, eval_dataset: Any = None, ignore_keys: Any = None, metric_key_prefix: str = "eval"
    ) -> dict[str, float]:
        """Tag the development data as the pipeline would, and score the answers."""
        corpus = self.eval_dataset if eval_dataset is None else eval_dataset
        if corpus is None:
            raise WSDError("Evaluation needs an eval_dataset.")
        if isinstance(corpus, Mapping):
            return super().evaluate(eval_dataset, ignore_keys, metric_key_prefix)  # Comes back here for each one.
        name = corpus if isinstance(corpus, str) else data_name(corpus)
        if isinstance(corpus, str):
            corpus = self.eval_dataset[corpus]
        started = time.perf_counter()
        metrics = self._metrics(predict_instances(self._predictor(), corpus, progress=not self.args.disable_tqdm))
        record_scores(self.model, self.processing_class, name, metrics)
        metrics = _finished(metrics, metric_key_prefix, started)
        self.log(metrics)
        self.control = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def predict(self, test_dataset: Any, ignore_keys: Any = None, metric_key_prefix: str = "test") -> PredictionOutput:
        """Tag a dataset as the pipeline would.

        Returns:
            `predictions`, the candidates' log probabilities, and `label_ids`, which is 1 for gold ones. Both have a row
            for each target, counting through the records. Past a target's last candidate they hold -inf and -100.
            With no gold sense in the data, `label_ids` is None and `metrics` holds the time alone.
        """
        started, resolver = time.perf_counter(), self.processing_class.resolver
        records = list(parse_records(test_dataset))
        predicted = self._predictor().predict(records, progress=not self.args.disable_tqdm)
        found = (predictions for _, predictions in predicted)
        tagged = list(zip(align_with_gold(records, resolver), found, strict=True))
        scores, labels = _matrices(tagged)
        instances = answered_instances(resolver, tagged)
        metrics = _finished(self._metrics(instances) if instances else {}, metric_key_prefix, started)
        self.control = self.callback_handler.on_predict(self.args, self.state, self.control, metrics)
        return PredictionOutput(scores, labels if instances else None, metrics)

    def _metrics(self, instances: list[Instance]) -> dict[str, float]:
        if self._counted[0] is not self.train_dataset:
            self._counted = (self.train_dataset, count_senses(self.train_dataset or ()) or None)
        metrics = main_metrics(build_report(instances, self._counted[1]))
        known = [instance.gold_probability for instance in instances if instance.gold_probability is not None]
        metrics["loss"] = -sum(math.log(max(probability, 1e-30)) for probability in known) / max(len(known), 1)
        return metrics | ({} if self.compute_metrics is None else self.compute_metrics(instances))  # type: ignore[arg-type]

    def _predictor(self) -> Predictor:
        predictor = Predictor(self.model, self.processing_class, self.args.prediction_precision or self.args.precision)
        self._frozen.share_with(predictor)
        return predictor


def _matrices(tagged: list[tuple[Record, list[Prediction]]]) -> tuple[Any, Any]:
    scores, labels = [], []
    for record, predictions in tagged:
        for index, prediction in enumerate(predictions):
            gold = record.targets[index].gold if record.targets else ()
            scores.append(torch.tensor(prediction.probabilities).log())
            labels.append(torch.tensor([sense.key in gold for sense in prediction.resolved.senses], dtype=torch.long))
    if not scores:
        raise WSDError("These records have no targets, so there is nothing to predict.")
    return pad_sequence(scores, True, -math.inf).numpy(), pad_sequence(labels, True, -100).numpy()


def _finished(metrics: dict[str, float], prefix: str, started: float) -> dict[str, float]:
    timed = metrics | {"runtime": round(time.perf_counter() - started, 2)}
    return {f"{prefix}_{name}": value for name, value in timed.items()}
