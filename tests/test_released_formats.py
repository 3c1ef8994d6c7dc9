"""Folders that version 0.1 saved, with the rankings that it gave. Never write them again with later code."""

import copy
import json
import shutil

import pytest
import torch
from huggingface_hub import ModelCard
from safetensors.torch import load_file
from tiny import DATA, TASK, candidate_scores, shaken
from transformers import pipeline

SAVED = DATA / "format-1"
EXPECTED = json.loads((SAVED / "expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED["rankings"])
def test_a_released_folder_ranks_as_it_did_and_can_be_saved_again(name, tmp_path):
    pipeline(TASK, str(SAVED / name)).save_pretrained(tmp_path)
    for folder in (SAVED / name, tmp_path):
        found = pipeline(TASK, str(folder))(EXPECTED["inputs"], top_k=4)
        for results, expected in zip(found, EXPECTED["rankings"][name], strict=True):
            assert [(result["word"], candidate_scores(result)) for result in results] == [
                (word, pytest.approx(scores, abs=1e-4)) for word, scores in expected
            ]
    assert json.loads((tmp_path / "config.json").read_text())["format_version"] == 2
    assert scores_on_card(tmp_path) == scores_on_card(SAVED / name) != []


def scores_on_card(folder):
    return [result.metric_value for result in ModelCard.load(folder / "README.md").data.eval_results or ()]


def test_a_released_folders_scores_go_with_a_changed_setting_or_weight(tmp_path):
    wsd = pipeline(TASK, str(SAVED / "bi-encoder"))
    wsd.model.config.temperature = 3.0
    wsd.save_pretrained(tmp_path / "setting")
    wsd = pipeline(TASK, str(SAVED / "bi-encoder"))
    shaken(wsd.model)
    wsd.save_pretrained(tmp_path / "weight")
    assert scores_on_card(tmp_path / "setting") == scores_on_card(tmp_path / "weight") == []


def test_a_token_that_was_stored_as_a_card_field_is_never_saved_again(tmp_path):
    shutil.copytree(SAVED / "pconan", tmp_path / "old")
    config = json.loads((tmp_path / "old" / "config.json").read_text())
    config["history"]["card"] = {"use_auth_token": "hf_secret", "license": "mit"}
    (tmp_path / "old" / "config.json").write_text(json.dumps(config))
    pipeline(TASK, str(tmp_path / "old")).save_pretrained(tmp_path / "new")
    assert not any(b"hf_secret" in file.read_bytes() for file in (tmp_path / "new").iterdir())
    assert ModelCard.load(tmp_path / "new" / "README.md").data.license == "mit"


def test_a_released_checkpoints_weights_load_as_trainer_loads_them():
    model = pipeline(TASK, str(SAVED / "bi-encoder")).model
    expected = copy.deepcopy(model.state_dict())
    shaken(model).load_state_dict(load_file(SAVED / "bi-encoder" / "model.safetensors"))
    torch.testing.assert_close(model.state_dict(), expected)
