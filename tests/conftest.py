import os
import shutil
from functools import cache
from pathlib import Path

import pytest
import torch
from hypothesis import HealthCheck, settings
from tiny import (
    ADAPTED,
    QUIET,
    arbitrary_records,
    new_model,
    new_pconan,
    new_processor,
    pconan_processor,
    save_backbone,
    shaken,
)
from transformers import pipeline

import hf_wsd
from hf_wsd.cli import main

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

if workers := os.environ.get("PYTEST_XDIST_WORKER_COUNT"):  # More threads than cores would wait on one another.
    torch.set_num_threads(max(1, torch.get_num_threads() // int(workers)))
    os.environ["OMP_NUM_THREADS"] = str(torch.get_num_threads())


@pytest.fixture(scope="session", autouse=True)
def no_gloss_vectors_on_disk():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_WSD_GLOSS_CACHE", "off")
        yield


@pytest.fixture(autouse=True)
def slow_tests_share_gloss_vectors(request, tmp_path_factory, worker_id, monkeypatch):
    if request.node.get_closest_marker("slow"):
        base = tmp_path_factory.getbasetemp()
        monkeypatch.setenv("HF_WSD_GLOSS_CACHE", str((base if worker_id == "master" else base.parent) / "glosses"))


@pytest.fixture(scope="session")
def benchmark_data():
    """The folder of real corpora, which the project may not hold. See docs/development.md."""
    if not os.environ.get("HF_WSD_TEST_DATA"):
        pytest.skip("HF_WSD_TEST_DATA does not name a folder of real corpora")
    import nltk

    folder = Path(os.environ["HF_WSD_TEST_DATA"])
    nltk.data.path.insert(0, str(folder / "nltk_data"))
    return folder


@pytest.fixture(scope="session")
def wordnet():
    return hf_wsd.SenseInventory.wordnet()


@pytest.fixture(scope="session")
def backbones(tmp_path_factory):
    @cache
    def folder(family, layers=3):
        path = tmp_path_factory.mktemp(family)
        save_backbone(family, path, layers)
        return str(path)

    return folder


@pytest.fixture(scope="session")
def backbone(backbones):
    return backbones("bert")


@pytest.fixture(scope="session")
def processor(backbone):
    return new_processor(backbone)


@pytest.fixture(scope="session")
def saved_model(backbone, processor, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    shaken(new_model(backbone, **ADAPTED)).save_pretrained(folder)
    processor.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def wsd(saved_model):
    """A pipeline with random sense scores, and the real inventory and target finder."""
    return pipeline("word-sense-disambiguation", model=saved_model)


@pytest.fixture(scope="session", params=["bi-encoder", "pconan"])
def either_wsd(request, wsd, backbone):
    if request.param == "bi-encoder":
        return wsd
    return pipeline(wsd.task, shaken(new_pconan(backbone)), processor=pconan_processor(backbone))


@pytest.fixture(scope="session")
def default_wsd():
    return hf_wsd.load()


@pytest.fixture
def make_trainer(processor, tmp_path):
    def make(model, records=None, processor=processor, **arguments):
        records = arbitrary_records() if records is None else records
        args = hf_wsd.WSDTrainingArguments(**{"output_dir": str(tmp_path / "out")} | QUIET | arguments)
        return hf_wsd.WSDTrainer(model, args, train_dataset=records, eval_dataset=records, processing_class=processor)

    return make


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def tab(browser):
    return browser.new_page(viewport={"width": 400, "height": 700}, offline=True)


@pytest.fixture
def cli(capsys):
    """Run `hf-wsd` and return what it printed: results, or the message if `fails`."""

    def run(*words, fails=False):
        capsys.readouterr()
        code = main([str(word) for word in words])
        out, err = capsys.readouterr()
        assert code == int(fails), err
        return err if fails else out

    return run
