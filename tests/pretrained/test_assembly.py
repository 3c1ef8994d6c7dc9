import dataclasses
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
from huggingface_hub.errors import LocalEntryNotFoundError
from model_difference import export_difference
from tiny import arbitrary_records

from hf_wsd import DisentangledBiEncoderForWSD, DisentangledBiEncoderProcessor, WSDError
from hf_wsd.pretrained import assembly
from hf_wsd.pretrained.assembly import MANIFEST_FILE, assemble
from hf_wsd.pretrained.storage import read_difference, write_difference


@pytest.fixture
def source(saved_model, backbone, tmp_path):
    own_backbone = shutil.copytree(backbone, tmp_path / "backbone")
    export_difference(Path(saved_model), {"backbone": str(own_backbone)}, tmp_path / "source")
    return tmp_path / "source"


def folders(cache):
    return [path for path in cache.iterdir() if path.is_dir()]


def test_backbone_plus_difference_is_the_trained_model(source, saved_model, tmp_path):
    def logits(folder):
        batch = DisentangledBiEncoderProcessor.from_pretrained(folder)(arbitrary_records())
        return DisentangledBiEncoderForWSD.from_pretrained(folder)(**batch).logits

    folder = assemble(source, tmp_path / "cache")
    torch.testing.assert_close(logits(folder), logits(saved_model), atol=0.05, rtol=0)
    shutil.rmtree(tmp_path / "backbone")
    assert assemble(source, tmp_path / "cache") == folder


def test_tag_counts_are_shipped_and_weights_take_a_byte_each(wordnet, tmp_path):
    recounted = wordnet.with_senses([dataclasses.replace(wordnet["bank%1:17:01::"], count=99)])
    weights = {"matrix": torch.randn(300, 300) * torch.logspace(-3, 3, 300)[:, None], "vector": torch.randn(3)}
    write_difference(tmp_path / "difference", weights, recounted)
    loaded, inventory = read_difference(tmp_path / "difference")
    assert inventory.digest() == recounted.digest()
    assert ((loaded["matrix"] - weights["matrix"]).norm(dim=1) < 0.02 * weights["matrix"].norm(dim=1)).all()
    assert torch.equal(loaded["vector"], weights["vector"])
    assert (tmp_path / "difference").stat().st_size < 1.05 * 300**2


def test_an_interrupted_first_run_leaves_no_model(source, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(DisentangledBiEncoderProcessor, "save_pretrained", interrupt)
        with pytest.raises(KeyboardInterrupt):
            assemble(source, tmp_path / "cache")
    assert folders(tmp_path / "cache") == []


def test_what_a_kill_or_a_cleaner_leaves_is_built_again(source, tmp_path):
    folder = assemble(source, tmp_path / "cache")
    whole = (folder / "model.safetensors").read_bytes()
    (folder / "model.safetensors").write_bytes(whole[:100])
    shutil.copytree(folder, f"{folder}.partial")
    assert (assemble(source, tmp_path / "cache") / "model.safetensors").read_bytes() == whole
    assert folders(tmp_path / "cache") == [folder]


def test_concurrent_first_runs_build_once(source, tmp_path, caplog):
    with ThreadPoolExecutor(3) as pool:
        results = set(pool.map(lambda _: assemble(source, tmp_path / "cache"), range(3)))
    assert results == set(folders(tmp_path / "cache"))
    assert caplog.text.count("Assembling") == 1


def test_a_changed_backbone_is_refused(source, saved_model, tmp_path):
    weights = tmp_path / "backbone" / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-4000] + bytes(range(100)) * 40)
    with pytest.raises(WSDError, match="is not the file that the default model was trained with"):
        assemble(source, tmp_path / "cache")
    assert folders(tmp_path / "cache") == []


def test_a_backbone_that_cannot_be_downloaded_is_named(source, tmp_path, monkeypatch):
    def offline(*args, **options):
        raise LocalEntryNotFoundError("There is no network.\nAnd many more lines.")

    monkeypatch.setattr(assembly, "snapshot_download", offline)
    manifest = source / MANIFEST_FILE
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"backbone": "someone/encoder"}))
    with pytest.raises(WSDError, match=r"Cannot load the backbone 'someone/encoder'.*\(There is no network\.\)$"):
        assemble(source, tmp_path / "cache")
