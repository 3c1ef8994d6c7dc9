import pytest
import torch
from safetensors.torch import load_file
from tiny import (
    ADAPTED,
    FAMILIES,
    ONE_PLAIN_STEP,
    TASK,
    arbitrary_records,
    new_model,
    new_processor,
    record,
    shaken,
    trained_weights,
)
from transformers import pipeline

from hf_wsd import WSDError, WSDTrainingArguments
from hf_wsd.training.examples import budgeted_batches, lemma_batches, training_examples

RECORDS = arbitrary_records()


@pytest.mark.parametrize(("family", "settings"), [(family, {}) for family in FAMILIES] + [("mpnet", ADAPTED)])
def test_fits_arbitrary_labels_saves_and_predicts_the_same(family, settings, backbones, make_trainer, tmp_path):
    model, processor = new_model(backbones(family), **settings), new_processor(backbones(family))
    trainer = make_trainer(model, processor=processor, learning_rate=5e-3, max_steps=60)
    assert trainer.evaluate()["eval_f1"] < 0.6
    trainer.train()
    assert trainer.evaluate()["eval_f1"] == 1
    trainer.save_model(tmp_path / "saved")
    before = pipeline(TASK, model=model, processor=processor)(RECORDS)
    after = pipeline(TASK, model=str(tmp_path / "saved"))(RECORDS)
    assert after == before
    assert [[result["sense"]] for row in after for result in row] == [
        t["gold"] for row in RECORDS for t in row["targets"]
    ]


@pytest.mark.parametrize("settings", [{}, ADAPTED | {"frozen_dropout": 0.1}])
@pytest.mark.parametrize("batching", [{"per_device_train_batch_size": 2}, {"max_batch_tokens": 24}])
def test_a_resumed_run_matches_an_unbroken_one(backbone, make_trainer, settings, batching, tmp_path):
    def trainer():
        model = new_model(backbone, encoder_settings={"hidden_dropout_prob": 0.1}, **settings)
        return make_trainer(
            model,
            learning_rate=1e-3,
            head_learning_rate=3e-3,
            max_steps=11,
            save_strategy="steps",
            save_steps=6,
            **batching,
        )

    unbroken = trained_weights(trainer())
    resumed = trained_weights(trainer(), resume_from_checkpoint=str(tmp_path / "out" / "checkpoint-6"))
    torch.testing.assert_close(resumed, unbroken, rtol=0, atol=1e-6)


def test_accumulation_matches_the_larger_batch(backbone, make_trainer):
    runs = [
        make_trainer(
            new_model(backbone, head_noise=False),
            kl_weight=0,
            per_device_train_batch_size=size,
            gradient_accumulation_steps=8 // size,
            **ONE_PLAIN_STEP,
        )
        for size in (8, 2)
    ]
    large, accumulated = map(trained_weights, runs)
    torch.testing.assert_close(accumulated, large, rtol=0, atol=1e-5)
    for name in ("cross_entropy", "kl_target"):
        assert runs[1].state.log_history[0][name] == pytest.approx(runs[0].state.log_history[0][name], rel=1e-5)


@pytest.mark.parametrize("settings", [{}, ADAPTED, {"frozen_layers": 2}, {"context_tuning": "frozen"}])
def test_a_step_is_gradient_descent_on_cross_entropy_plus_both_kl_terms(backbone, processor, make_trainer, settings):
    def model():
        return shaken(new_model(backbone, **settings | {"head_noise": False, "center_glosses": False}))

    expected = model()
    output = expected(**processor(RECORDS))
    total = output.loss + 0.3 * (output.kl_target + output.kl_gloss)
    total.backward()
    torch.optim.SGD(expected.parameters(), lr=0.1).step()

    trainer = make_trainer(model(), kl_weight=0.3, **ONE_PLAIN_STEP)
    weights = trained_weights(trainer)
    torch.testing.assert_close(weights, dict(expected.state_dict()), rtol=1e-4, atol=1e-4)
    logged = [trainer.state.log_history[0][name] for name in ("loss", "cross_entropy", "kl_target", "kl_gloss")]
    assert logged == pytest.approx(
        [t.item() for t in (total, output.loss, output.kl_target, output.kl_gloss)], rel=1e-3
    )

    without = trained_weights(make_trainer(model(), kl_weight=0, **ONE_PLAIN_STEP))
    for name in ("target_side.head.variance.weight", "gloss_side.head.factors.weight"):
        assert not torch.allclose(without[name], weights[name])


def test_frozen_parts_are_computed_once_and_found_again_on_disk(backbone, make_trainer, tmp_path):
    def rows_through_the_first_layer(change=0.0):
        model, rows = new_model(backbone, **ADAPTED), []
        model.get_input_embeddings().weight.data[5] += change
        model.context_encoder.encoder.layer[0].register_forward_hook(
            lambda module, inputs, output: rows.append(len(output))
        )
        make_trainer(
            model,
            num_train_epochs=3,
            per_device_train_batch_size=2,
            frozen_cache_dir=str(tmp_path / "frozen"),
        ).train()
        assert model.gloss_centre.mean.any()
        return sum(rows)

    windows, glosses = 8, 10 + 5 + 4
    assert rows_through_the_first_layer() == windows + glosses
    assert rows_through_the_first_layer() == 0
    assert rows_through_the_first_layer(change=0.1) == windows + glosses


@pytest.mark.parametrize("settings", [{"target_pooling": "first"}, ADAPTED])
def test_with_frozen_encoders_each_text_is_read_once_and_the_heads_descend(backbone, processor, make_trainer, settings):
    def model():
        return shaken(new_model(backbone, **settings | {"head_noise": False, "center_glosses": False}))

    expected, trained, rows = model(), model(), []
    heads = [weight for name, weight in expected.named_parameters() if "encoder" not in name]
    for _ in range(2):
        expected.zero_grad()
        expected(**processor(RECORDS)).loss.backward()
        torch.optim.SGD(heads, lr=0.1).step()

    for encoder in trained.encoders():
        encoder.encoder.layer[2].register_forward_hook(lambda module, inputs, output: rows.append(len(inputs[0])))
    steps = ONE_PLAIN_STEP | {"max_steps": 2, "lr_scheduler_type": "constant"}
    weights = trained_weights(make_trainer(trained, freeze_encoders=True, targets_of_a_lemma=3, kl_weight=0, **steps))
    torch.testing.assert_close(weights, dict(expected.state_dict()), rtol=1e-4, atol=1e-4)
    assert sum(rows) == 8 + 10 + 5 + 4


def test_lemma_batches_lose_no_target_and_keep_example_sentences_apart(processor, wordnet, tmp_path):
    bank = wordnet["bank%1:17:01::"]
    records = [*RECORDS, record(bank.examples[0], "bank", pos="NOUN", gold=[bank.key])]

    def batches(size):
        args = WSDTrainingArguments(
            str(tmp_path), freeze_encoders=True, targets_of_a_lemma=3, per_device_train_batch_size=size
        )
        examples = training_examples(records, processor, args)
        made = lemma_batches(examples, args)
        assert {item for items in made for item in items} == {item for items in examples for item in items}
        return made

    assert sorted(map(len, batches(1))) == [1, 1, 2, 2, 3, 3, 3]  # Of 4, 5 and 5 targets, and the example.
    assert all(len({item.senses for item in batch}) == 1 for batch in batches(1))
    assert sorted(map(len, batches(99))) == [1, 14]


@pytest.mark.parametrize("dropout", ["projection_dropout", "frozen_dropout"])
def test_dropout_after_frozen_encoders_is_for_training_only(backbone, processor, dropout):
    plain, dropped = (
        shaken(new_model(backbone, **ADAPTED, head_noise=False, **settings)) for settings in ({}, {dropout: 0.5})
    )
    dropped.context_encoder.requires_grad_(False)
    batch = processor(RECORDS)
    assert not torch.allclose(dropped(**batch).logits, plain(**batch).logits, atol=0.01)
    torch.testing.assert_close(dropped.eval()(**batch).logits, plain.eval()(**batch).logits)


def test_fine_tuning_keeps_the_gloss_centre(backbone, make_trainer):
    model = new_model(backbone, **ADAPTED)
    centre = trained_weights(make_trainer(model, max_steps=1))["gloss_centre.mean"].clone()
    assert torch.equal(trained_weights(make_trainer(model, RECORDS[:1], max_steps=1))["gloss_centre.mean"], centre)


def test_the_best_checkpoint_by_f1_is_kept(backbone, make_trainer):
    trainer = make_trainer(
        new_model(backbone),
        learning_rate=5e-3,
        max_steps=48,
        eval_strategy="steps",
        eval_steps=4,
        save_strategy="steps",
        save_steps=4,
        load_best_model_at_end=True,
    )
    weights = trained_weights(trainer)
    history = {entry["step"]: entry["eval_f1"] for entry in trainer.state.log_history if "eval_f1" in entry}
    best = max(history, key=history.get)
    assert 4 < best < 48
    assert trainer.state.best_model_checkpoint.endswith(f"checkpoint-{best}")
    torch.testing.assert_close(weights, load_file(f"{trainer.state.best_model_checkpoint}/model.safetensors"))


def test_the_development_loss_is_the_models_cross_entropy(backbone, processor, make_trainer):
    model = new_model(backbone).eval()
    expected = model(**processor(RECORDS)).loss.item()
    assert make_trainer(model).evaluate()["eval_loss"] == pytest.approx(expected, rel=1e-4)


def test_several_development_sets_and_extra_metrics(backbone, make_trainer):
    trainer = make_trainer(new_model(backbone))
    trainer.eval_dataset = {"a": RECORDS[:1], "b": RECORDS}
    trainer.compute_metrics = lambda instances: {"count": len(instances)}
    metrics = trainer.evaluate()
    assert (metrics["eval_a_count"], metrics["eval_b_count"]) == (1, 14)


def test_the_head_has_its_own_learning_rate(backbone, make_trainer):
    start = new_model(backbone).state_dict()
    weights = trained_weights(make_trainer(new_model(backbone), learning_rate=0, head_learning_rate=1e-2, max_steps=1))
    assert {name.split(".")[0] for name in start if not torch.equal(start[name], weights[name])} == {
        "target_side",
        "gloss_side",
    }


def test_bf16_on_a_cpu_changes_the_attention_and_not_the_scores(backbone, make_trainer):
    model, processor = new_model(backbone).eval(), new_processor(backbone)
    before = model(**processor(RECORDS)).logits
    make_trainer(model, processor=processor, bf16=True, use_cpu=True)
    assert {encoder.config._attn_implementation for encoder in model.encoders()} == {"eager"}
    torch.testing.assert_close(model(**processor(RECORDS)).logits, before, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("settings", [{}, ADAPTED])
@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_mixed_precision_learns(backbone, make_trainer, settings, precision):
    if precision == "fp16" and not torch.cuda.is_available():
        pytest.skip("there is no CUDA GPU")
    model, types = new_model(backbone, **settings), set()
    model.context_encoder.encoder.layer[2].intermediate.register_forward_hook(
        lambda module, inputs, output: types.add(output.dtype)
    )
    trainer = make_trainer(model, learning_rate=5e-3, max_steps=60, **{precision: True})
    trainer.train()
    assert trainer.evaluate()["eval_f1"] > 0.9
    assert types == {torch.bfloat16 if precision == "bf16" else torch.float16}


def test_batches_keep_to_their_budgets_and_lose_no_target(processor, tmp_path):
    args = WSDTrainingArguments(str(tmp_path), max_batch_tokens=40, max_batch_glosses=15)
    examples = training_examples(RECORDS, processor, args)
    batches = budgeted_batches(examples, processor, args)
    assert sorted(item.placement for batch in batches for item in batch) == sorted(
        i.placement for e in examples for i in e
    )
    for batch in map(processor.collate, batches):
        assert batch["context_input_ids"].numel() <= 40
        assert len(batch["gloss_input_ids"]) <= 15


def test_data_that_teaches_nothing_is_refused(backbone, make_trainer):
    records = [
        "raw text",
        record("a bank", "bank"),
        record("a dentist", "dentist", gold=["dentist%1:18:00::"]),
    ]
    with pytest.raises(WSDError, match="nothing to train on"):
        make_trainer(new_model(backbone), records).train()
