"""`Trainer` for WSD models."""

import inspect
import math
import time
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import DataLoader
from transformers import Trainer
from transformers.trainer_pt_utils import LengthGroupedSampler
from transformers.trainer_utils import PredictionOutput

from ..corpora import Record, count_senses
from ..corpora.records import parse_records
from ..errors import WSDError
from ..evaluation import Instance, build_report, predict_instances
from ..evaluation.evaluating import answered_instances
from ..evaluation.report import main_metrics
from ..inference import Prediction, Predictor
from ..inference.architectures import check_pair
from ..modeling.base import gold_cross_entropy
from ..processing.gold import align_with_gold
from ..sharing import record_scores, record_training
from ..sharing.history import data_name
from .arguments import WSDTrainingArguments
from .collator import Collator
from .examples import budgeted_batches, lemma_batches, training_examples
from .frozen import FrozenOutputs
from .publishing import PublishingTrainer
from .stock_arguments import refuse_meaningless


class WSDTrainer(PublishingTrainer):
    """Trains on records, adds the model's extra loss terms, and evaluates by predicting.

    ```python
    trainer = WSDTrainer(model=model, args=WSDTrainingArguments("out"), processing_class=processor,
                         train_dataset=load_corpus("semcor"), eval_dataset=load_corpus("dev.jsonl"))
    trainer.train()
    trainer.evaluate()  # {"eval_f1": ..., "eval_lfs_f1": ..., ...}
    ```

    `compute_metrics`, if given, takes the list of scored `Instance`s and returns more metrics.
    `compute_loss_func`, if given, takes the place of the cross-entropy.
    """

    args: WSDTrainingArguments
    model: Any
    processing_class: Any
    train_dataset: Any
    eval_dataset: Any
    loss_is_scaled_for_ga = True

    def __init__(self, model: Any = None, args: WSDTrainingArguments | None = None, *rest: Any, **kwargs: Any) -> None:
        if args is None:
            args = WSDTrainingArguments()
        given = inspect.signature(Trainer).bind(model, args, *rest, **kwargs).arguments
        refuse_meaningless(given)
        if args.use_radam:
            settings = {"lr": args.learning_rate, "betas": (args.adam_beta1, args.adam_beta2), "eps": args.adam_epsilon}
            given["optimizer_cls_and_kwargs"] = (torch.optim.RAdam, settings | {"decoupled_weight_decay": True})
        self._processor_given = given["processing_class"]
        if model is not None:
            self._prepared(model, args)
        super().__init__(**given)
        self._frozen = FrozenOutputs()
        self.data_collator = Collator(self.processing_class, self._frozen)
        self.add_callback(self.data_collator)
        self._term_sums: dict[str, Any] = defaultdict(float)
        self._term_steps: set[int] = set()
        self._counted: tuple[Any, Any] = (None, None)

    def call_model_init(self, trial: Any = None) -> Any:
        return self._prepared(super().call_model_init(trial), self.args)

    def _prepared(self, model: Any, args: WSDTrainingArguments) -> Any:
        check_pair(model, self._processor_given)
        for encoder in model.encoders():
            if args.freeze_encoders:
                encoder.requires_grad_(False)
            if args.bf16 and args.device.type == "cpu":
                encoder.set_attn_implementation("eager")  # There, sdpa's gradient takes about four times as long.
        if args.neftune_noise_alpha is not None and model.frozen_parts():
            raise WSDError("neftune_noise_alpha would have no effect: this model's frozen layers are computed once.")
        return model

    def get_train_dataloader(self) -> DataLoader:
        if self.train_dataset is None:
            raise WSDError("Training needs a train_dataset.")
        args, processor = self.args, self.processing_class
        record_training(self.model, self.train_dataset)
        examples, batch_size = training_examples(self.train_dataset, processor, args), self._train_batch_size
        if args.targets_of_a_lemma:
            examples, batch_size = lemma_batches(examples, args), 1
        elif args.max_batch_tokens or args.max_batch_glosses:
            examples, batch_size = budgeted_batches(examples, processor, args), 1
        with args.main_process_first(desc="frozen parts"):
            self._frozen.compute(self.model, processor, examples, args)
        return self._get_dataloader(examples, "Training", batch_size, self._sampler, is_training=True)  # type: ignore[arg-type]

    def _sampler(self, examples: Any) -> Any:
        args = self.args
        if args.train_sampling_strategy != "group_by_length":
            return self._get_train_sampler(examples)
        lengths = list(map(self.processing_class.example_length, examples))
        return LengthGroupedSampler(args.train_batch_size * args.gradient_accumulation_steps, lengths=lengths)

    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        """Return the cross-entropy plus the model's extra terms, each times its weight.

        Under accumulation a batch counts by its share of the update's targets, so that the update is the
        one that a single large batch would give.
        """
        outputs, labels = model(**inputs, return_dict=True), inputs["labels"].bool()
        count = _count_targets(inputs)
        loss, terms = outputs.loss, {"cross_entropy": outputs.loss}
        if self.compute_loss_func is not None:  # It divides by the count that it is given, so this is the batch's mean.
            loss = self.compute_loss_func(outputs, inputs["labels"], num_items_in_batch=count)
        elif self.args.label_smoothing_factor:
            loss = gold_cross_entropy(outputs.logits, labels, self.args.label_smoothing_factor)
        # Any further passes go round the distributed wrapper, which expects one pass for each backward one.
        extra = self.accelerator.unwrap_model(model).extra_loss_terms(
            inputs, outputs, self.args, self.state.global_step
        )
        for name, (term, weight) in extra.items():
            loss = loss + weight * term
            terms[name] = term
        if num_items_in_batch is not None:
            # Gradients are averaged over processes, and the count is summed over them.
            share = count / num_items_in_batch * self.accelerator.num_processes
            loss = loss * share
            self._term_steps.add(self.state.global_step)
            for name, term in terms.items():
                self._term_sums[name] += term.detach() * share
        return (loss, outputs) if return_outputs else loss

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        """Log each term of the loss, unweighted, beside their weighted sum."""
        if "loss" in logs:
            for name, total in self._term_sums.items():
                logs[name] = self.accelerator.reduce(total, "mean").item() / len(self._term_steps)
        if "loss" in logs or "train_loss" in logs:
            self._term_sums.clear()
            self._term_steps.clear()
        super().log(logs, start_time)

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
        found = (own for _, own in self._predictor().predict(records, progress=not self.args.disable_tqdm))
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

    def create_optimizer(self, model: Any = None) -> torch.optim.Optimizer:
        """Build the stock optimizer, then move what is outside the encoders to `head_learning_rate`."""
        is_new = self.optimizer is None
        optimizer = super().create_optimizer(model)
        if is_new and self.args.head_learning_rate is not None:
            inside = {weight for encoder in self.model.encoders() for weight in encoder.parameters()}
            for group in list(optimizer.param_groups):
                outside = [weight for weight in group["params"] if weight not in inside]
                group["params"] = [weight for weight in group["params"] if weight in inside]
                optimizer.add_param_group(group | {"params": outside, "lr": self.args.head_learning_rate})
        return optimizer

    def _get_num_items_in_batch(self, batch_samples: list[Any], device: torch.device) -> Tensor:
        count = torch.tensor(sum(int(_count_targets(batch)) for batch in batch_samples), device=device)
        return self.accelerator.reduce(count, "sum")

    def _predictor(self) -> Predictor:
        predictor = Predictor(self.model, self.processing_class, self.args.prediction_precision or self.args.precision)
        predictor.scorer.share_caches(self._frozen.open(self.model, self.args))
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


def _count_targets(batch: Mapping[str, Tensor]) -> Tensor:
    return batch["labels"].any(1).sum()
