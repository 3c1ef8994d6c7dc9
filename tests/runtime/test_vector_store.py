import multiprocessing
import os
import signal
import sqlite3

import pytest
import torch
from tiny import TASK, candidate_scores, needs_int8, record
from transformers import pipeline

from hf_wsd.modeling.bi_encoder.tower import FrozenLayers
from hf_wsd.runtime.vector_store import VectorStore

RECORD = record("a bat flew by", "bat", pos="NOUN")
forking = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_WSD_GLOSS_CACHE", str(tmp_path / "glosses"))
    return tmp_path / "glosses"


@pytest.fixture
def encoded(monkeypatch):
    """The sizes of the batches of glosses that were encoded."""
    sizes, encode = [], FrozenLayers.forward

    def counting(layers, encoder, ids, mask):
        sizes.append(len(ids))
        return encode(layers, encoder, ids, mask)

    monkeypatch.setattr(FrozenLayers, "forward", counting)
    return sizes


def scores(wsd, **options):
    """Tag in a new pipeline, which has nothing in memory."""
    fresh = pipeline(wsd.task, wsd.model, processor=wsd.processor, **options)
    return candidate_scores(fresh(RECORD, top_k=9)[0])


def test_a_later_run_encodes_no_gloss_unless_precision_or_weights_differ(wsd, saved_model, folder, encoded):
    loaded = pipeline(wsd.task, saved_model)
    first = scores(loaded)
    assert (scores(loaded), sum(encoded)) == (first, 5)
    scores(loaded, precision="bf16")
    assert sum(encoded) == 10
    loaded.model.get_input_embeddings().weight.data[:, 0] += 1
    assert scores(loaded) != first
    assert sum(encoded) == 15


def test_the_command_fills_the_cache_ahead(cli, saved_model, folder, encoded, tmp_path):
    glossary = tmp_path / "terms.csv"
    glossary.write_text("lemma,sense,definition\npod,a,a group of containers\npod,b,a seed case\nnode,c,a machine\n")
    options = ("--model", saved_model, "--inventory", glossary)
    cli("cache", *options)
    cli("tag", "a pod on a node", *options)
    assert sum(encoded) == 2
    glossary.write_text(glossary.read_text().replace("seed", "pea"))
    cli("tag", "a pod on a node", *options)
    assert sum(encoded) == 3
    for file in folder.iterdir():
        file.write_text("damaged" * 100)
    assert "Cannot keep vectors" in cli("cache", *options, fails=True)


def test_a_folder_that_cannot_be_written_does_not_stop_tagging(wsd, folder, monkeypatch, caplog):
    folder.write_text("a file is in the way")
    with_failures = scores(wsd)
    assert caplog.text.count("Cannot keep vectors") == 1
    monkeypatch.setenv("HF_WSD_GLOSS_CACHE", "off")
    assert scores(wsd) == with_failures


def test_a_full_or_read_only_file_keeps_and_gives_what_it_has(tmp_path, monkeypatch):
    store = VectorStore(tmp_path / "store", max_bytes=40_000)
    store.write({"small": torch.ones(3, dtype=torch.bfloat16)})
    store.write({"large": torch.ones(20_000)})
    assert "full" in store.failure
    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda path, **options: connect(f"file:{path}?mode=ro", uri=True))
    store = VectorStore(store.path)
    store.write({"other": torch.ones(3)})
    assert "readonly" in store.failure
    ((key, tensor),) = store.read(["small", "large", "other"]).items()
    assert (key, tensor.dtype, tensor.tolist()) == ("small", torch.bfloat16, [1, 1, 1])


def write_numbers(path, numbers):
    store = VectorStore(path)
    for number in numbers:
        store.write({str(number): torch.tensor([number])})


def die_in_a_write(path):
    database = sqlite3.connect(path)
    database.execute("PRAGMA cache_size = 1")  # So that the unfinished rows reach the file.
    database.executemany("INSERT INTO vectors VALUES (?, ?)", [(str(number), b"x" * 9000) for number in range(60, 99)])
    os.kill(os.getpid(), signal.SIGKILL)


@forking
def test_processes_share_a_file_and_a_killed_one_leaves_it_whole(tmp_path):
    def run(*jobs):
        processes = [multiprocessing.get_context("fork").Process(target=job, args=args) for job, *args in jobs]
        for step in ("start", "join"):
            for process in processes:
                getattr(process, step)()

    path = tmp_path / "store"
    run(*((write_numbers, path, range(start, start + 30)) for start in (0, 15, 30)))
    run((die_in_a_write, path))
    found = VectorStore(path).read(map(str, range(99)))
    assert {key: int(tensor) for key, tensor in found.items()} == {str(number): number for number in range(60)}


def test_a_damaged_vector_is_reported_and_computed_again(wsd, folder, encoded, caplog):
    right = scores(wsd)
    with sqlite3.connect(next(folder.iterdir())) as database:
        key, blob = database.execute("SELECT * FROM vectors").fetchone()
        database.execute("UPDATE vectors SET tensor = ? WHERE key = ?", (blob[:-4] + b"\xff" * 4, key))
    assert scores(wsd) == pytest.approx(right, abs=1e-5) == scores(wsd)
    assert (sum(encoded), caplog.text.count("1 vectors in")) == (6, 1)


@pytest.mark.parametrize("precision", ["fp32", pytest.param("int8", marks=needs_int8)])
def test_another_config_or_order_of_columns_finds_no_old_vector(saved_model, folder, encoded, precision):
    loaded = pipeline(TASK, saved_model)
    scores(loaded, precision=precision)
    loaded.model.context_encoder.config.layer_norm_eps = 0.1
    scores(loaded, precision=precision)
    weight = loaded.model.context_encoder.encoder.layer[0].output.dense.weight.data
    weight.copy_(weight.flip(1))
    scores(loaded, precision=precision)
    assert sum(encoded) == 15
