"""`Trainer` for WSD models."""

import math
import time
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import DataLoader
from transformers import Trainer

from ..corpora import count_senses
from ..errors import WSDError
from ..evaluation import build_report, predict_instances
from ..evaluation.report import main_metrics
from ..inference import Predictor
from ..inference.architectures import check_pair
from ..processing.processing_wsd import WSDProcessor
from ..sharing import record_card_fields, record_scores, record_training, save_whole, write_model_card
from ..sharing.history import data_name
from .arguments import WSDTrainingArguments
from .collator import Collator
from .examples import budgeted_batches, lemma_batches, training_examples
from .frozen import FrozenOutputs


class WSDTrainer(Trainer):
    """Trains on records, adds the model's extra loss terms, and evaluates by predicting.

    ```python
    trainer = WSDTrainer(model=model, args=WSDTrainingArguments("out"), processing_class=processor,
                         train_dataset=load_corpus("semcor"), eval_dataset=load_corpus("dev.jsonl"))
    trainer.train()
    trainer.evaluate()  # {"eval_f1": ..., "eval_lfs_f1": ..., ...}
    ```

    `compute_metrics`, if given, takes the list of scored `Instance`s and returns more metrics.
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
        if not isinstance(args, WSDTrainingArguments):
            raise WSDError('WSDTrainer needs args=WSDTrainingArguments("out"), which takes the same arguments.')
        super().__init__(model, args, *rest, **kwargs)
        if not isinstance(self.processing_class, WSDProcessor):
            raise WSDError("WSDTrainer needs the model's processor: WSDTrainer(..., processing_class=processor).")
        check_pair(self.model, self.processing_class)
        for encoder in self.model.encoders():
            if args.freeze_encoders:
                encoder.requires_grad_(False)
            if args.bf16 and args.device.type == "cpu":
                encoder.set_attn_implementation("eager")  # There, sdpa's gradient takes about four times as long.
        if args.use_radam:
            settings = {"lr": args.learning_rate, "betas": (args.adam_beta1, args.adam_beta2), "eps": args.adam_epsilon}
            self.optimizer_cls_and_kwargs = (torch.optim.RAdam, settings | {"decoupled_weight_decay": True})
        self._frozen = FrozenOutputs()
        self.data_collator = Collator(self.processing_class, self._frozen)
        self.add_callback(self.data_collator)
        self._term_sums: dict[str, Any] = defaultdict(float)
        self._term_steps: set[int] = set()
        self._counted: tuple[Any, Any] = (None, None)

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
        return self._get_dataloader(examples, "Training", batch_size, self._get_train_sampler, is_training=True)  # type: ignore[arg-type]

    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        """Return the cross-entropy plus the model's extra terms, each times its weight.

        Under accumulation a batch counts by its share of the update's targets, so that the update is the
        one that a single large batch would give.
        """
        outputs = model(**inputs)
        loss, terms = outputs.loss, {"cross_entropy": outputs.loss}
        # Any further passes go round the distributed wrapper, which expects one pass for each backward one.
        extra = self.accelerator.unwrap_model(model).extra_loss_terms(
            inputs, outputs, self.args, self.state.global_step
        )
        for name, (term, weight) in extra.items():
            loss = loss + weight * term
            terms[name] = term
        if num_items_in_batch is not None:
            # Gradients are averaged over processes, and the count is summed over them.
            share = _count_targets(inputs) / num_items_in_batch * self.accelerator.num_processes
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
        instances = predict_instances(self._predictor(), corpus, progress=not self.args.disable_tqdm)
        if self._counted[0] is not self.train_dataset:
            self._counted = (self.train_dataset, count_senses(self.train_dataset or ()) or None)
        metrics = main_metrics(build_report(instances, self._counted[1]))
        known = [instance.gold_probability for instance in instances if instance.gold_probability is not None]
        metrics["loss"] = -sum(math.log(max(probability, 1e-30)) for probability in known) / max(len(known), 1)
        record_scores(self.model, self.processing_class, name, metrics)
        if self.compute_metrics is not None:
            metrics |= self.compute_metrics(instances)  # type: ignore[arg-type]
        metrics["runtime"] = round(time.perf_counter() - started, 2)
        metrics = {f"{metric_key_prefix}_{name}": value for name, value in metrics.items()}
        self.log(metrics)
        self.control = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def predict(self, test_dataset: Any, ignore_keys: Any = None, metric_key_prefix: str = "test") -> Any:
        raise WSDError(
            'To tag a dataset, call pipeline("word-sense-disambiguation", model=trainer.model, '
            "processor=trainer.processing_class)(dataset). To score it, call trainer.evaluate(dataset)."
        )

    def create_model_card(self, model_name: str | None = None, **metadata: Any) -> None:  # type: ignore[override]
        """Write the card to `output_dir`. `metadata` adds to its header, as `license="mit"` does."""
        if self.is_world_process_zero():
            header_names = {"finetuned_from": "base_model", "dataset_tags": "datasets"}
            record_card_fields(self.model, {header_names.get(name, name): value for name, value in metadata.items()})
            write_model_card(
                self.model, self.processing_class, str(self.args.output_dir), self.hub_model_id or model_name
            )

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

    def _save(self, output_dir: str | None = None, state_dict: Any = None) -> None:
        if self.args.should_save:
            model = self.accelerator.unwrap_model(self.model, keep_torch_compile=False)
            save_whole(model, self.processing_class, output_dir or str(self.args.output_dir), state_dict=state_dict)

    def _get_num_items_in_batch(self, batch_samples: list[Any], device: torch.device) -> Tensor:
        count = torch.tensor(sum(int(_count_targets(batch)) for batch in batch_samples), device=device)
        return self.accelerator.reduce(count, "sum")

    def _predictor(self) -> Predictor:
        predictor = Predictor(self.model, self.processing_class, self.args.prediction_precision or self.args.precision)
        predictor.scorer.share_caches(self._frozen.open(self.model, self.args))
        return predictor


def _count_targets(batch: Mapping[str, Tensor]) -> Tensor:
    return batch["labels"].any(1).sum()
