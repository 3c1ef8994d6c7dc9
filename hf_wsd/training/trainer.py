"""`Trainer` for WSD models."""

import inspect
import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import DataLoader
from transformers import Trainer

from ..errors import WSDError
from ..inference.architectures import check_pair
from ..modeling import WSDModel
from ..modeling.losses import gold_cross_entropy
from ..modeling.views import unwrapped
from ..sharing import record_training
from .arguments import WSDTrainingArguments
from .evaluating import EvaluatingTrainer
from .examples import budgeted_batches, lemma_batches, training_examples
from .frozen import FrozenOutputs, has_frozen_layers
from .loading import Collator, example_loader
from .stock_arguments import refuse_meaningless


class WSDTrainer(EvaluatingTrainer):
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

    loss_is_scaled_for_ga = True

    def __init__(
        self, model: WSDModel | None = None, args: WSDTrainingArguments | None = None, *rest: Any, **kwargs: Any
    ) -> None:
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
        self._frozen = FrozenOutputs(args)
        self._collator = Collator(self.processing_class)
        self.add_callback(self._collator)
        self._term_sums: dict[str, Any] = defaultdict(float)
        self._term_steps: set[int] = set()

    def call_model_init(self, trial: Any = None) -> Any:
        return self._prepared(super().call_model_init(trial), self.args)

    def _prepared(self, model: Any, args: WSDTrainingArguments) -> WSDModel:
        check_pair(model, self._processor_given)
        for encoder in model.encoders():
            if args.freeze_encoders:
                encoder.requires_grad_(False)
            if args.bf16 and args.device.type == "cpu":
                encoder.set_attn_implementation("eager")  # There, sdpa's gradient takes about four times as long.
        if args.neftune_noise_alpha is not None and has_frozen_layers(unwrapped(model)):
            raise WSDError("neftune_noise_alpha would have no effect: this model's frozen layers are computed once.")
        return model

    def get_train_dataloader(self) -> DataLoader:
        if self.train_dataset is None:
            raise WSDError("Training needs a train_dataset.")
        args, processor = self.args, self.processing_class
        record_training(self.model, self.train_dataset)
        examples, batch_size = training_examples(self.train_dataset, processor, args), self._batch_size
        if args.targets_of_a_lemma:
            examples, batch_size = lemma_batches(examples, args), 1
        elif args.max_batch_tokens or args.max_batch_glosses:
            examples, batch_size = budgeted_batches(examples, processor, args), 1
        with args.main_process_first(desc="frozen layers"):
            self._frozen.compute(unwrapped(self.model), processor, examples)
        return self.accelerator.prepare(example_loader(examples, batch_size, self._collator, args))

    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        """Return the sum of the model's loss terms, each times its weight.

        Under accumulation a batch counts by its share of the update's targets, so that the update is the
        one that a single large batch would give.
        """
        plain, count = unwrapped(self.model), _count_targets(inputs)
        with self._frozen.standing_in(plain):
            outputs = model(**inputs, return_dict=True, output_hidden_states=False, output_attentions=False)
        # Any further passes go round the distributed wrapper, which expects one pass for each backward one.
        terms = plain.loss_terms(inputs, outputs, self.args, self.state.global_step)
        if self.compute_loss_func is not None:  # It divides by the count that it is given, so this is the batch's mean.
            terms["cross_entropy"] = self.compute_loss_func(outputs, inputs["labels"], num_items_in_batch=count), 1.0
        elif smoothing := self.args.label_smoothing_factor:
            terms["cross_entropy"] = gold_cross_entropy(outputs.logits, inputs["labels"], smoothing), 1.0
        loss = sum(weight * term for term, weight in terms.values())
        if num_items_in_batch is not None:
            # Gradients are averaged over processes, and the count is summed over them.
            share = count / num_items_in_batch * self.accelerator.num_processes
            loss = loss * share
            self._term_steps.add(self.state.global_step)
            for name, (term, _) in terms.items():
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

    def get_batch_samples(self, epoch_iterator: Iterator[Any], num_batches: int, device: torch.device) -> Any:
        """Return an update's batches, and its count of targets over all processes."""
        batches = list(itertools.islice(epoch_iterator, num_batches))
        count = torch.tensor(sum(int(_count_targets(batch)) for batch in batches), device=device)
        return batches, self.accelerator.reduce(count, "sum")


def _count_targets(batch: Mapping[str, Tensor]) -> Tensor:
    return batch["labels"].any(1).sum()
