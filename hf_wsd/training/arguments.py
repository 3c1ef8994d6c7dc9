"""`TrainingArguments`, with what WSD adds."""

from dataclasses import dataclass, field
from typing import Any

import torch
from transformers import TrainingArguments

from ..devices import usable_accelerator
from ..errors import WSDError
from ..runtime.precision import has_fast_bf16


@dataclass
class WSDTrainingArguments(TrainingArguments):
    """A batch is made of examples: a bi-encoder's windows, or Pconan's targets. The best checkpoint is chosen by F1."""

    kl_weight: float = field(default=0.1, metadata={"help": "The weight of each KL term, taken per dimension."})
    negatives_weight: float = field(
        default=0.0, metadata={"help": "The weight of the bi-encoder's loss against the batch's other senses."}
    )
    perturbation_weight: float = field(default=1.0, metadata={"help": "α, the weight of Pconan's perturbation term."})
    perturbation_epsilon: float = field(
        default=0.3, metadata={"help": "ε, the adversarial step's norm, in units of a token's root mean square."}
    )
    perturbation_noise: float = field(default=0.01, metadata={"help": "The initial noise's deviation, in those units."})
    perturbation_symmetric: bool = field(
        default=False, metadata={"help": "Use the symmetric KL, for both the term and the step's direction."}
    )
    perturbation_interval: int = field(default=1, metadata={"help": "Perturb in one update of this many."})
    use_radam: bool = field(
        default=False, metadata={"help": "Use RAdam with decoupled weight decay in place of optim."}
    )
    max_examples_per_lemma: int | None = field(
        default=None, metadata={"help": "Leave out, at random, examples whose lemmas all have this many already."}
    )
    max_examples_per_sense: int | None = field(
        default=None, metadata={"help": "The same by gold sense, which evens out common and rare senses."}
    )
    head_learning_rate: float | None = field(
        default=None, metadata={"help": "The learning rate outside the encoders. By default learning_rate."}
    )
    freeze_encoders: bool = field(default=False, metadata={"help": "Train only what follows the encoders."})
    targets_of_a_lemma: int | None = field(
        default=None,
        metadata={"help": "With freeze_encoders, the batch size counts groups of this many targets of one lemma."},
    )
    max_batch_tokens: int | None = field(
        default=None,
        metadata={"help": "Batch examples of like length up to this many tokens, whatever the batch size."},
    )
    max_batch_glosses: int | None = field(
        default=None, metadata={"help": "End a batch before it holds more than this many glosses."}
    )
    auto_bf16: bool = field(default=False, metadata={"help": "Turn bf16 on if the device has it in hardware."})
    prediction_precision: str | None = field(
        default=None,
        metadata={"help": "The pipeline's precision, for evaluation and frozen glosses. By default training's own."},
    )
    frozen_cache_dir: str | None = field(
        default=None,
        metadata={"help": "Keep the output of frozen layers here, for resumed and later runs. By default in memory."},
    )
    remove_unused_columns: bool = field(default=False, metadata={"help": "The processor needs whole records."})

    def __post_init__(self) -> None:
        for name in (
            "kl_weight",
            "negatives_weight",
            "perturbation_weight",
            "perturbation_epsilon",
            "perturbation_noise",
        ):
            if getattr(self, name) < 0:
                raise WSDError(f"{name} must be 0 or more, not {getattr(self, name)}.")
        if self.perturbation_interval < 1:
            raise WSDError(f"perturbation_interval must be 1 or more, not {self.perturbation_interval}.")
        if self.targets_of_a_lemma is not None and (self.targets_of_a_lemma < 1 or not self.freeze_encoders):
            raise WSDError("targets_of_a_lemma must be 1 or more, and needs freeze_encoders.")
        if self.targets_of_a_lemma and (self.max_batch_tokens or self.max_batch_glosses):
            raise WSDError("targets_of_a_lemma makes its own batches, so it goes with no max_batch_* setting.")
        accelerator = None if self.use_cpu else usable_accelerator()
        if self.auto_bf16 and not self.fp16:
            self.bf16 = self.bf16 or has_fast_bf16(accelerator or torch.device("cpu"))
        if accelerator is None:
            self.dataloader_pin_memory = False
            self.use_cpu = True  # Or the stock check refuses bf16, and launched processes do not join up.
        if self.metric_for_best_model is None and (self.load_best_model_at_end or self.eval_strategy != "no"):
            self.metric_for_best_model = "f1"
        super().__post_init__()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"hub_token": None}  # Trainer pickles its arguments into the folder that it uploads.

    @property
    def n_gpu(self) -> int:
        """At most 1: `DataParallel` would cut windows, targets and glosses apart. Use `accelerate launch`."""
        return min(super().n_gpu, 1)

    @property
    def precision(self) -> str:
        return "bf16" if self.bf16 else "fp16" if self.fp16 else "fp32"
