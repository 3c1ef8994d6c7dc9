import json
import os
import shutil
import subprocess
import sys

import pytest
from tiny import ROOT

import hf_wsd

pytestmark = pytest.mark.slow


def run(*command, **options):
    return subprocess.check_output([str(word) for word in command], text=True, **options)


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "source"
    shutil.copytree(ROOT / "hf_wsd", folder / "hf_wsd", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("hf_wsd_spacy.py", "setup.cfg", "pyproject.toml", "README.md", "LICENSE", "NOTICE.md", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    return folder


def wheel(source):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", source.parent, source)
    return next(source.parent.glob("*.whl"))


def git_url(source):
    git = ("git", "-C", source, "-c", "user.name=Test", "-c", "user.email=test@example.com")
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        run(*git, *words)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installed_copy_tags_from_another_folder_with_no_nltk_data(package, source, tmp_path):
    site, elsewhere = tmp_path / "site", tmp_path / "elsewhere"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, package(source))
    shutil.rmtree(source)
    elsewhere.mkdir()
    assert (site / "hf_wsd" / "py.typed").exists()

    hf_wsd.default_model()  # Leaves the backbone in the Hub cache. The installed copy assembles its own model.
    settings = {"PYTHONPATH": site, "NLTK_DATA": elsewhere, "HF_WSD_CACHE": tmp_path / "cache"}
    options = {"cwd": elsewhere, "env": os.environ | {name: str(value) for name, value in settings.items()}}
    origin = run(sys.executable, "-c", "import importlib.util as u; print(u.find_spec('hf_wsd').origin)", **options)
    assert origin.startswith(str(site))
    line = run(site / "bin" / "hf-wsd", "tag", "He cashed a check at the bank.", "--format", "jsonl", **options)
    assert json.loads(line)["targets"][-1]["sense"] in ("bank%1:14:00::", "bank%1:06:00::")
    assert {file.name for file in (site / "hf_wsd" / "recipes").rglob("*.yaml")} > {"fine-tune.yaml", "ablation.yaml"}
    assert (site / "hf_wsd_spacy.py").exists()
    shutil.rmtree(tmp_path / "cache")
