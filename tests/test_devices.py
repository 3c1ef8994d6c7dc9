"""Device placement, with the `meta` device standing in for a GPU."""

import argparse
import copy

import pytest
import spacy
import torch
from accelerate import PartialState
from datasets import Dataset
from tiny import TASK
from transformers import AutoModel, pipeline

from hf_wsd import WSDError, WSDTrainingArguments, devices
from hf_wsd.cli import launching
from hf_wsd.inference import predictor as prediction

TEXT = "She sat on the bank of the river."


@pytest.fixture
def joined(tmp_path):
    torch.distributed.init_process_group("gloo", init_method=(tmp_path / "store").as_uri(), rank=0, world_size=1)
    yield
    torch.distributed.destroy_process_group()


@pytest.mark.parametrize(("device", "expected"), [("meta", "meta"), (None, "meta"), ("cpu", "cpu"), (-1, "cpu")])
def test_a_launched_process_moves_its_model(saved_model, joined, monkeypatch, device, expected):
    monkeypatch.setattr(devices, "usable_accelerator", lambda: torch.device("meta"))
    wsd = pipeline(TASK, saved_model, device=device)
    assert {weight.device.type for weight in wsd.model.parameters()} == {wsd.device.type} == {expected}


def test_launched_processes_on_a_mac_join_up_on_the_cpu(monkeypatch, tmp_path):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("mps"))
    assert devices.usable_accelerator().type == "mps"
    monkeypatch.setattr(devices, "is_launched", lambda: True)
    assert WSDTrainingArguments(str(tmp_path)).use_cpu
    monkeypatch.setattr(launching, "is_launched", lambda: True)

    def join(state, cpu, **_):
        raise OSError(f"cpu={cpu}")

    monkeypatch.setattr(PartialState, "__init__", join)
    with pytest.raises(OSError, match="cpu=True"), launching.processes(argparse.Namespace(device=None)):
        pass


def test_a_device_map_never_splits_a_model(saved_model, wsd, tmp_path):
    tight = {"max_memory": {"cpu": "100KB"}, "offload_folder": tmp_path}
    assert pipeline(TASK, saved_model, device_map="auto", model_kwargs=tight)(TEXT) == wsd(TEXT)
    assert devices.on_one_device("auto", {"cpu": 9, "mps": 5}) == {"": "mps"}
    with pytest.raises(WSDError, match="this device_map splits it"):
        AutoModel.from_pretrained(saved_model, device_map={"context_encoder": "meta", "": "cpu"})


def test_no_forked_process_uses_a_gpu(saved_model, wsd, monkeypatch):
    on_gpu = pipeline(TASK, copy.deepcopy(wsd.model), processor=wsd.processor, device="meta")
    nlp = spacy.blank("en")
    component = nlp.add_pipe("hf_wsd", config={"model": saved_model, "device": "meta"})
    with monkeypatch.context() as patch:
        patch.setattr(Dataset, "map", lambda *_, **options: options)
        assert "num_proc" not in on_gpu.tag_dataset(Dataset.from_dict({"text": [TEXT]}), num_proc=2)

    monkeypatch.setattr(prediction, "_FIRST_PROCESS", -1)
    monkeypatch.setattr(torch, "set_num_threads", lambda _: None)
    with pytest.raises(WSDError, match="A forked process cannot use a model on meta"):
        on_gpu(TEXT)
    doc = nlp(TEXT)
    assert [span._.sense for span in doc.spans["senses"]] == [result["sense"] for result in wsd(TEXT)]
    assert component.wsd.model.device.type == "cpu"
