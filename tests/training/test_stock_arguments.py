"""The stock `Trainer`'s arguments and methods either work or are refused by name."""

import numpy as np
import pytest
import torch
from tiny import ADAPTED, ONE_PLAIN_STEP, QUIET, arbitrary_records, candidate_scores, new_model, trained_weights
from transformers import Trainer, TrainingArguments

from hf_wsd import WSDError, WSDTrainer, WSDTrainingArguments

RECORDS = arbitrary_records()
PARTLY_LABELLED = [
    {"text": row["text"], "targets": [target | {"gold": target["gold"] * (number > 2)} for target in row["targets"]]}
    for number, row in enumerate(RECORDS)
]


@pytest.fixture
def trainer(backbone, processor, tmp_path):
    def make(arguments=(), **given):
        args = WSDTrainingArguments(str(tmp_path), **QUIET | ONE_PLAIN_STEP | {"kl_weight": 0} | dict(arguments))
        model = None if "model_init" in given else new_model(backbone, head_noise=False)
        return WSDTrainer(model, args, train_dataset=RECORDS, processing_class=processor, **given)

    return make


def test_smoothing_and_a_loss_function_agree_with_torchs_own_under_accumulation(trainer):
    def stock(outputs, labels, num_items_in_batch):
        rows = ((row[row > -1e30], gold.argmax()) for row, gold in zip(outputs.logits, labels, strict=True))
        losses = [torch.nn.functional.cross_entropy(row, gold, label_smoothing=0.3) for row, gold in rows]
        return sum(losses) / num_items_in_batch

    smoothed = trained_weights(trainer({"label_smoothing_factor": 0.3}))
    accumulating = {"per_device_train_batch_size": 2, "gradient_accumulation_steps": 4}
    torch.testing.assert_close(
        trained_weights(trainer(accumulating, compute_loss_func=stock)), smoothed, atol=1e-4, rtol=0
    )
    with pytest.raises(AssertionError):
        torch.testing.assert_close(trained_weights(trainer()), smoothed, atol=1e-3, rtol=0)


def test_encoders_from_model_init_are_frozen_too(trainer, backbone):
    start = new_model(backbone).state_dict()
    weights = trained_weights(trainer({"freeze_encoders": True}, model_init=lambda: new_model(backbone)))
    changed = {name.split(".")[0] for name in start if not torch.equal(start[name], weights[name])}
    assert changed == {"target_side", "gloss_side"}


def test_group_by_length_starts_with_the_longest_and_loses_nothing(trainer, processor):
    grouping = {"train_sampling_strategy": "group_by_length", "per_device_train_batch_size": 2}
    batches = list(trainer(grouping, data_collator=processor).get_train_dataloader())
    widths = [batch["context_input_ids"].shape[1] for batch in batches]
    assert (widths[0], sum(len(batch["labels"]) for batch in batches)) == (max(widths), 14)


@pytest.mark.parametrize(
    ("name", "arguments", "given"),
    [
        ("data_collator", {}, {"data_collator": list}),
        ("preprocess_logits_for_metrics", {}, {"preprocess_logits_for_metrics": max}),
        ("batch_eval_metrics", {"batch_eval_metrics": True}, {}),
        ("label_smoothing_factor", {"label_smoothing_factor": 0.1}, {"compute_loss_func": max}),
        ("use_radam", {"use_radam": True}, {"optimizer_cls_and_kwargs": (torch.optim.SGD, {})}),
        ("group_by_length", {"train_sampling_strategy": "group_by_length", "max_batch_tokens": 99}, {}),
    ],
)
def test_what_has_no_meaning_here_is_refused(trainer, name, arguments, given):
    with pytest.raises(WSDError, match=f"WSDTrainer does not take .*{name}"):
        trainer(arguments, **given)


def test_noise_that_frozen_layers_would_never_see_is_refused(backbone, make_trainer):
    with pytest.raises(WSDError, match="neftune_noise_alpha"):
        make_trainer(new_model(backbone, **ADAPTED), neftune_noise_alpha=5)


def test_predict_gives_the_pipelines_scores_and_evaluates_metrics(either_wsd, make_trainer):
    trainer = make_trainer(either_wsd.model, processor=either_wsd.processor)
    output = trainer.predict(PARTLY_LABELLED)
    results = [result for row in either_wsd(RECORDS, top_k=99) for result in row]
    for row, result in zip(np.exp(output.predictions), results, strict=True):
        assert sorted(row[row > 0]) == pytest.approx(sorted(candidate_scores(result).values()), abs=1e-5)
    labelled = (output.label_ids == 1).any(1)
    right = output.label_ids[np.arange(14), output.predictions.argmax(1)][labelled]
    assert output.metrics["test_f1"] == pytest.approx(right.mean()) == trainer.evaluate(PARTLY_LABELLED)["eval_f1"]
    unlabelled = trainer.predict(["a river bank"])
    assert (unlabelled.label_ids, len(unlabelled.predictions)) == (None, 2)


def test_the_stock_predict_has_a_row_of_logits_and_of_labels_for_each_target(either_wsd, tmp_path):
    model, processor = either_wsd.model, either_wsd.processor
    args = TrainingArguments(str(tmp_path), remove_unused_columns=False, per_device_eval_batch_size=3, **QUIET)
    rows = ["a river bank"] * 3 + PARTLY_LABELLED
    output, batch = Trainer(model, args, processor).predict(rows), processor(rows)
    assert np.array_equal(output.label_ids == 1, batch["labels"].bool())
    assert np.array_equal(output.predictions.argmax(1), model(**batch).logits.argmax(1))
