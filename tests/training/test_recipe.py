import json
import re

import pytest
import torch
from safetensors.torch import load_file
from tiny import ADAPTED, DATA, ROOT, arbitrary_records, write_jsonl

from hf_wsd import DisentangledBiEncoderForWSD, SenseInventory, WSDError, WSDTrainer
from hf_wsd.training.recipe import load_recipe


@pytest.fixture
def recipe(backbone, tmp_path):
    write_jsonl(tmp_path / "train.jsonl", arbitrary_records())
    settings = {
        "backbone": backbone,
        "output_dir": str(tmp_path / "out"),
        "train_data": str(tmp_path / "train.jsonl"),
    }
    path = tmp_path / "recipe.yaml"
    lines = [f"{name}: {value}" for name, value in settings.items()]
    path.write_text(
        "\n".join([*lines, "learning_rate: 1e-3", "max_steps: 6", "save_steps: 2", "max_gloss_length: 12", ""])
    )
    return path


def test_values_take_their_declared_types_and_the_command_line_wins(recipe):
    loaded = load_recipe(recipe, {"max_steps": "3", "save_strategy": "no", "head_rank": "null", "output_dir": "007"})
    args = loaded.training
    assert (args.learning_rate, args.max_steps, args.save_strategy, args.output_dir) == (1e-3, 3, "no", "007")
    assert (loaded.model_settings, loaded.processor_settings) == (
        {"head_rank": None},
        {"max_gloss_length": 12},
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("kl_wieght: 1", "line 8: there is no setting 'kl_wieght'. Did you mean 'kl_weight'?"),
        ("seed: many", "line 8: seed must be of type int, not 'many'"),
        ("max_steps: 1", "line 8: max_steps is set twice"),
        ("seed: 1: 2", "line 8: bad YAML"),
        ("architecture: lesk", "architecture is 'lesk'"),
        ("model: default", "set either `backbone`"),
        ("targets_of_a_lemma: 4", "needs freeze_encoders"),
        ("eval_strategy: epoch", "--eval_data FILE"),
        ("lr_scheduler_type: wiggly", "recipe.yaml: wiggly is not a valid"),
    ],
)
def test_bad_recipes_are_named(recipe, line, message):
    recipe.write_text(recipe.read_text() + line)
    with pytest.raises(WSDError, match=re.escape(message)):
        load_recipe(recipe)


def test_quoted_numbers_and_pasted_spaces_are_understood(tmp_path):
    (tmp_path / "recipe.yaml").write_text('model:\xa0default\noutput_dir: out\nseed: "7"', encoding="utf-8")
    assert load_recipe(tmp_path / "recipe.yaml").settings == {"model": "default", "seed": 7}


@pytest.fixture
def stopped(cli, recipe, monkeypatch):
    """Run the recipe until a power cut after its fifth step."""
    step = WSDTrainer.training_step

    def failing(trainer, *args):
        if trainer.state.global_step == 5:
            assert "Another run is training" in cli("train", recipe, "--overwrite", fails=True)
            raise OSError("power cut")
        return step(trainer, *args)

    def run(*words):
        with monkeypatch.context() as patch:
            patch.setattr(WSDTrainer, "training_step", failing)
            assert "power cut" in cli("train", recipe, *words, fails=True)

    return run


def test_the_same_command_resumes_over_an_old_model_and_a_half_written_state(cli, recipe, stopped, tmp_path, caplog):
    cli("train", recipe, "--max_steps", 1)
    stopped("--overwrite")
    state = tmp_path / "out" / "checkpoint-4" / "trainer_state.json"
    state.write_text(state.read_text()[:50])
    cli("train", recipe, "--overwrite")
    assert "checkpoint-2" in caplog.text
    caplog.clear()
    cli("train", recipe, "--overwrite")
    assert "Resuming" not in caplog.text


def test_a_run_does_not_resume_on_changed_data(cli, recipe, stopped, tmp_path):
    stopped()
    write_jsonl(tmp_path / "train.jsonl", arbitrary_records()[1:])
    assert re.search(r"unfinished run with another version of \S+train.jsonl", cli("train", recipe, fails=True))


def test_a_shipped_recipe_is_found_by_name_from_any_folder(cli, saved_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "fine-tune").mkdir()
    cli("train", "fine-tune", "--train_data", DATA / "labelled.csv", "--model", saved_model)
    assert (tmp_path / "runs" / "fine-tuned" / "model.safetensors").exists()
    assert "Did you mean 'fine-tune'" in cli("train", "finetune", fails=True)


def test_an_interrupted_command_resumes_and_a_finished_model_is_kept(cli, recipe, stopped, tmp_path, caplog):
    cli("train", recipe, "--output-dir", tmp_path / "unbroken")
    stopped()
    (tmp_path / "out" / "checkpoint-5").mkdir()  # As if cut short while it was being written.
    assert "unfinished run with another seed" in cli("train", recipe, "--seed", "1", fails=True)
    cli("train", recipe)
    assert "checkpoint-4" in caplog.text
    torch.testing.assert_close(*(load_file(tmp_path / name / "model.safetensors") for name in ("out", "unbroken")))

    assert "already holds a model" in cli("train", recipe, fails=True)
    metrics = json.loads(cli("train", recipe, "--overwrite", "--max_steps=1", "--eval_data", DATA / "sample.jsonl"))
    assert 0 < metrics["eval_f1"] <= 1
    assert [folder.name for folder in (tmp_path / "out").glob("checkpoint-*")] == ["checkpoint-1"]


def test_training_goes_on_from_a_saved_model(cli, recipe, saved_model, tmp_path):
    options = ("--backbone", "null", "--model", saved_model)
    assert "a trained model cannot change it" in cli("train", recipe, *options, "--head_rank", "2", fails=True)
    cli("train", recipe, *options)
    before, after = (
        load_file(f"{saved_model}/model.safetensors"),
        load_file(tmp_path / "out" / "model.safetensors"),
    )
    changed = [name for name in before if "encoder" in name and not torch.equal(before[name], after[name])]
    assert changed
    assert all("lora" in name for name in changed)


def test_new_heads_train_on_another_models_encoders(cli, recipe, saved_model, tmp_path):
    options = [f"--{name}={value}" for name, value in (ADAPTED | {"projection_size": 24}).items()]
    options += ["--encoders_from", saved_model, "--freeze_encoders", "--targets_of_a_lemma", 2]
    for other in ("--adapter_rank=2", "--adapter_alpha=1", "--share_encoder=false"):
        assert "do not fit" in cli("train", recipe, *options, other, fails=True)
    cli("train", recipe, *options)
    before, after = (DisentangledBiEncoderForWSD.from_pretrained(name) for name in (saved_model, tmp_path / "out"))
    torch.testing.assert_close(after.context_encoder.state_dict(), before.context_encoder.state_dict(), rtol=0, atol=0)
    assert after.target_side.projection[2].weight.shape[1] == 24
    assert after.target_side.projection[2].weight.any()
    assert any(
        weight.requires_grad for weight in after.context_encoder.parameters()
    )  # Fine-tuning reaches the adapters again.


def test_bad_gold_and_a_missing_backbone_stop_the_command(cli, recipe, tmp_path):
    assert "Cannot load the backbone" in cli("train", recipe, "--backbone", tmp_path / "no" / "such", fails=True)
    data = tmp_path / "train.jsonl"
    data.write_text(data.read_text().replace("bank%1:14:00::", "dog%1:05:00::"))
    assert "train.jsonl, record 0, target 0 ('bank'): the gold sense" in cli("train", recipe, fails=True)


@pytest.mark.parametrize("name", sorted(path.name for path in (ROOT / "hf_wsd" / "recipes").glob("*.yaml")))
def test_every_recipe_trains_a_tiny_backbone(cli, name, recipe, backbone, backbones, wordnet, tmp_path):
    data = tmp_path / "train.jsonl"
    options = {
        "backbone": backbone,
        "backbone_revision": "null",
        "held_out_documents": "[]",
        "model": "null",
    }
    options |= {
        "train_data": data,
        "eval_data": data,
        "output_dir": tmp_path / "out",
        "frozen_cache_dir": tmp_path,
    }
    if "frozen_layers" in (ROOT / "hf_wsd" / "recipes" / name).read_text():
        options["frozen_layers"] = 1
    if name == "pconan-small-balanced.yaml":
        options["architecture"] = "pconan"
    if name in ("default.yaml", "semcor-only.yaml"):
        options |= {"encoders_from": "null", "example_layers": 1}
        options["inventory"] = tmp_path / "few.parquet"  # All of WordNet's examples would take a minute.
        senses = (sense for word in ("bank", "bat", "plant") for sense in wordnet.senses(word))
        SenseInventory.from_senses(senses).save(options["inventory"])
    if name == "pconan-paper.yaml":
        options["backbone"] = backbones("deberta")
    output = cli(
        "train",
        ROOT / "hf_wsd" / "recipes" / name,
        "--max_steps",
        4,
        *(f"--{k}={v}" for k, v in options.items()),
    )
    assert json.loads(output)["train_loss"] > 0
    assert "bank%1" in cli("tag", "a river bank", "--model", tmp_path / "out")
