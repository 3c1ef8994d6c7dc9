"""Refusing, by name, the stock `Trainer`'s arguments that `WSDTrainer` would otherwise ignore."""

import functools
from collections.abc import Mapping
from typing import Any

from ..errors import WSDError
from ..processing.base import WSDProcessor
from .arguments import WSDTrainingArguments

_SCORED_TARGETS = "Evaluation tags the data as the pipeline does, and gives compute_metrics a list of scored targets."


def refuse_meaningless(given: Mapping[str, Any]) -> None:
    """Check the arguments of `Trainer.__init__`, before it makes any folder or repository."""
    args, processor, collator = given["args"], given.get("processing_class"), given.get("data_collator")
    if not isinstance(args, WSDTrainingArguments):
        raise WSDError('WSDTrainer needs args=WSDTrainingArguments("out"), which takes the same arguments.')
    if not isinstance(processor, WSDProcessor):
        raise WSDError("WSDTrainer needs the model's processor: WSDTrainer(..., processing_class=processor).")
    collator = collator.func if isinstance(collator, functools.partial) else collator
    has_batches = args.max_batch_tokens or args.max_batch_glosses or args.targets_of_a_lemma
    refusals = (
        (
            "a data_collator other than its processor",
            collator is not None and collator is not processor,
            "It batches windows or targets, not records. Change the records with `map`, or use the stock Trainer.",
        ),
        ("preprocess_logits_for_metrics", given.get("preprocess_logits_for_metrics"), _SCORED_TARGETS),
        ("batch_eval_metrics", args.batch_eval_metrics, _SCORED_TARGETS),
        ("include_for_metrics", args.include_for_metrics, _SCORED_TARGETS),
        (
            "label_smoothing_factor together with compute_loss_func",
            args.label_smoothing_factor and given.get("compute_loss_func"),
            "Smooth the labels in your function.",
        ),
        (
            "use_radam together with an optimizer of yours",
            args.use_radam and (given.get("optimizer_cls_and_kwargs") or given.get("optimizers", (None,))[0]),
            "Give one of them.",
        ),
        (
            f"train_sampling_strategy={args.train_sampling_strategy!r} here",
            args.train_sampling_strategy == "batch_rebalance"
            or (args.train_sampling_strategy == "group_by_length" and has_batches),
            "max_batch_tokens alone makes batches of like length and even cost.",
        ),
    )
    for name, is_given, reason in refusals:
        if is_given:
            raise WSDError(f"WSDTrainer does not take {name}. {reason}")
