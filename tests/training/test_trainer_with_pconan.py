import pytest
import torch
from tiny import (
    ONE_PLAIN_STEP,
    PCONAN_FAMILIES,
    TASK,
    arbitrary_records,
    new_pconan,
    pconan_processor,
    record,
    shaken,
    trained_weights,
)
from transformers import pipeline

from hf_wsd import WSDError, WSDTrainingArguments
from hf_wsd.training.examples import budgeted_batches, training_examples

RECORDS = arbitrary_records()
STEADY = {"perturbation_noise": 0, "perturbation_epsilon": 2.0, "perturbation_weight": 5.0}


@pytest.fixture(scope="module")
def processor(backbone):
    return pconan_processor(backbone)


@pytest.mark.parametrize(("family", "bf16"), [(family, False) for family in PCONAN_FAMILIES] + [("bert", True)])
def test_learns_to_choose_each_of_candidates_without_examples_and_saves(
    family, bf16, backbones, make_trainer, tmp_path
):
    candidates = [{"sense": sense, "definition": sense} for sense in ("land", "money", "light")]
    records = [
        record(f"{word} bank", "bank", candidates=candidates, gold=[candidate["sense"]])
        for word, candidate in zip(("one", "that", "no"), candidates, strict=True)
    ]
    model, processor = new_pconan(backbones(family)), pconan_processor(backbones(family))
    settings = {"learning_rate": 3e-3, "max_steps": 160, "perturbation_epsilon": 0.01, "bf16": bf16}
    trainer = make_trainer(model, records, processor, **settings)
    trainer.train()
    assert trainer.evaluate()["eval_f1"] == 1
    trainer.save_model(tmp_path / "saved")
    results = pipeline(TASK, model=str(tmp_path / "saved"))(records)
    assert [result["sense"] for (result,) in results] == ["land", "money", "light"]


def test_a_step_is_gradient_descent_on_cross_entropy_plus_the_perturbation(backbone, processor, make_trainer):
    records = [RECORDS[index] for index in (0, 3, 4)]  # One target each, so there is nothing to teacher-force.
    expected, batch = shaken(new_pconan(backbone)), processor(records)
    zero = torch.zeros(*batch["input_ids"].shape, 32, requires_grad=True)
    (gradient,) = torch.autograd.grad(expected(**batch, perturbation=zero).loss, zero)
    clean = expected(**batch)
    perturbed = expected(**batch, perturbation=2 * torch.nn.functional.normalize(gradient, dim=2)).logits
    term = torch.nn.functional.kl_div(perturbed.log_softmax(1), clean.logits.softmax(1).detach(), reduction="batchmean")
    (clean.loss + 5 * term).backward()
    torch.optim.SGD(expected.parameters(), lr=0.1).step()

    trainer = make_trainer(shaken(new_pconan(backbone)), records, **STEADY, **ONE_PLAIN_STEP)
    torch.testing.assert_close(trained_weights(trainer), dict(expected.state_dict()), rtol=0, atol=1e-5)
    logged = [trainer.state.log_history[0][name] for name in ("cross_entropy", "perturbation", "loss")]
    assert logged == pytest.approx([clean.loss.item(), term.item(), (clean.loss + 5 * term).item()], rel=1e-3)
    without = trained_weights(
        make_trainer(shaken(new_pconan(backbone)), records, perturbation_weight=0, **ONE_PLAIN_STEP)
    )
    assert not torch.allclose(without["role_vectors"], expected.role_vectors, atol=1e-4)


@pytest.mark.parametrize("family", ["bert", "deberta", "modernbert"])
@pytest.mark.parametrize(
    "other",
    [
        {"per_device_train_batch_size": 4, "gradient_accumulation_steps": 4},
        {"max_batch_tokens": 400, "gradient_accumulation_steps": 14},
        {"per_device_train_batch_size": 14, "activation_checkpointing": True},
    ],
)
def test_accumulation_and_checkpointing_change_no_update(family, other, backbones, make_trainer):
    processor = pconan_processor(backbones(family))
    runs = [
        make_trainer(
            shaken(new_pconan(backbones(family))), processor=processor, **STEADY, **ONE_PLAIN_STEP, **arguments
        )
        for arguments in ({"per_device_train_batch_size": 14}, other)
    ]
    torch.testing.assert_close(*map(trained_weights, runs), rtol=0, atol=1e-5)
    assert runs[1].state.log_history[0]["perturbation"] == pytest.approx(
        runs[0].state.log_history[0]["perturbation"], rel=1e-3
    )


def test_each_epoch_has_its_own_order_of_candidates(backbone, make_trainer):
    model, orders = new_pconan(backbone), []
    model.register_forward_pre_hook(
        lambda module, args, kwargs: orders.append(tuple(kwargs["candidate_places"][0].argsort().tolist())),
        with_kwargs=True,
    )
    make_trainer(model, RECORDS[:1], num_train_epochs=4, perturbation_weight=0).train()
    assert len(set(orders)) == len(orders) == 4


def test_an_interval_leaves_the_updates_between_unperturbed(backbone, make_trainer):
    trainer = make_trainer(
        shaken(new_pconan(backbone)), max_steps=5, logging_steps=1, perturbation_interval=3, **STEADY
    )
    trainer.train()
    logs = trainer.state.log_history[:5]
    assert [log["loss"] > log["cross_entropy"] + 1e-4 for log in logs] == [True, False, False, True, False]


def test_reentrant_checkpointing_is_refused(backbone, make_trainer):
    settings = {"activation_checkpointing": True, "activation_checkpointing_kwargs": {"use_reentrant": True}}
    with pytest.raises(WSDError, match="use_reentrant"):
        make_trainer(new_pconan(backbone), **settings).train()


def test_a_resumed_radam_run_matches_an_unbroken_one(backbone, make_trainer, tmp_path):
    def trainer():
        model = new_pconan(backbone, encoder_settings={"hidden_dropout_prob": 0.1})
        saving = {"save_strategy": "steps", "save_steps": 5}
        return make_trainer(model, use_radam=True, learning_rate=2e-3, max_batch_tokens=400, max_steps=9, **saving)

    first = trainer()
    unbroken = trained_weights(first)
    assert isinstance(first.optimizer.optimizer, torch.optim.RAdam)
    assert first.optimizer.param_groups[0]["initial_lr"] == 2e-3
    resumed = trained_weights(trainer(), resume_from_checkpoint=str(tmp_path / "out" / "checkpoint-5"))
    torch.testing.assert_close(resumed, unbroken, rtol=0, atol=1e-6)


def test_batches_keep_to_the_token_budget_and_lemmas_to_their_limit(processor, tmp_path):
    args = WSDTrainingArguments(str(tmp_path), max_batch_tokens=450)
    batches = [
        processor.collate(batch)
        for batch in budgeted_batches(training_examples(RECORDS, processor, args), processor, args)
    ]
    assert sum(len(batch["labels"]) for batch in batches) == 14 > len(batches)
    assert max(batch["input_ids"].numel() for batch in batches) <= 450
    args.max_examples_per_lemma = 2
    lemmas = [item.senses[0].lemma for (item,) in training_examples(RECORDS, processor, args)]
    assert sorted(lemmas) == ["bank", "bank", "bat", "bat", "plant", "plant"]
    args.max_examples_per_lemma, args.max_examples_per_sense = None, 1
    golds = [item.gold[0] for (item,) in training_examples(RECORDS, processor, args)]
    assert sorted(golds) == sorted({target["gold"][0] for row in RECORDS for target in row["targets"]})
    assert len(golds) < 14
