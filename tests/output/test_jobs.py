import json
import subprocess
import sys
import time

import pyarrow.parquet as pq
import pytest
from tiny import DATA, TASK, launch, shaken, write_jsonl
from transformers import pipeline

from hf_wsd.cli import main
from hf_wsd.cli import tag as command
from hf_wsd.inference import predictor as prediction
from hf_wsd.output import jobs

TEXTS = [f"Bank {number} of the river." for number in range(10, 22)]


def write(path, texts):
    write_jsonl(path, [{"n": n, "text": text} for n, text in enumerate(texts)])


@pytest.fixture
def tag(cli, saved_model, tmp_path, monkeypatch):
    """Tags `in.jsonl` in parts of two records. `tag.done` lists the texts that were tagged."""

    def run(*words, output="out.jsonl", stop_after=None, **options):
        def counting(predictor, inputs, *rest):
            if len(run.done) == stop_after:
                raise OSError("power cut.")
            run.done += [record.text for _, record in inputs]
            return tag_part(predictor, inputs, *rest)

        run.done = []
        monkeypatch.setattr(command, "tag_part", counting)
        return cli("tag", "--input", "in.jsonl", "--output", output, "--model", saved_model, *words, **options)

    tag_part = command.tag_part
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(prediction, "_CHUNK_CHARACTERS", 30)
    write(tmp_path / "in.jsonl", TEXTS)
    return run


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
def test_a_stopped_job_goes_on_and_gives_the_same_file(tag, tmp_path, suffix):
    tag(output=f"whole.{suffix}")
    assert "Run the same command" in tag(output=f"out.{suffix}", stop_after=6, fails=True)
    max((tmp_path / f"out.{suffix}.parts").iterdir()).write_text("")  # As a power cut can leave it.
    tag(output=f"out.{suffix}")
    assert tag.done == TEXTS[4:]
    assert (tmp_path / f"out.{suffix}").read_bytes() == (tmp_path / f"whole.{suffix}").read_bytes()
    assert len(list(tmp_path.iterdir())) == 3


def test_a_malformed_record_is_named_and_the_work_before_it_is_kept(tag, tmp_path):
    write(tmp_path / "in.jsonl", [*TEXTS[:8], 7, *TEXTS[9:]])
    assert "in.jsonl, line 9" in tag(fails=True)
    write(tmp_path / "in.jsonl", TEXTS)
    (tmp_path / "out.jsonl.parts" / "notes.jsonl").write_text("mine")
    tag()
    assert tag.done == TEXTS[8:]
    assert [json.loads(line)["text"] for line in (tmp_path / "out.jsonl").read_text().splitlines()] == TEXTS
    assert [file.name for file in (tmp_path / "out.jsonl.parts").iterdir()] == ["notes.jsonl"]


def test_a_changed_record_is_tagged_again(tag, tmp_path, caplog):
    tag(stop_after=10, fails=True)
    texts = [*TEXTS[:2], "Bats 12 of the river.", *TEXTS[3:]]
    write(tmp_path / "in.jsonl", texts)
    tag()
    assert tag.done == texts[2:4] + texts[10:]
    assert "line 3: the input, model or options have changed" in caplog.text


@pytest.mark.parametrize("change", ["--top-k", "--inventory", "--precision", "--model"])
def test_another_model_or_option_starts_afresh(tag, saved_model, tmp_path, change):
    values = {"--top-k": 2, "--inventory": DATA / "terms.csv", "--precision": "bf16", "--model": tmp_path / "other"}
    if change == "--model":
        other = pipeline(TASK, model=saved_model)
        shaken(other.model)
        other.save_pretrained(values[change])
    tag(stop_after=10, fails=True)
    tag(change, values[change])
    assert tag.done == TEXTS


def test_parquet_holds_what_json_lines_does_whatever_the_columns(tag, tmp_path):
    rows = [
        {"text": "", "id": 1, "n": 1, "none": None},
        {"text": "a \ud83d bat", "id": "x", "n": 2, "tags": ["a"], "targets": [{"start": 4, "end": 7, "id": 5}]},
    ]
    write_jsonl(tmp_path / "in.jsonl", rows)
    tag("--top-k", 2)
    tag("--top-k", 2, output="out.parquet")
    (target,) = json.loads((tmp_path / "out.jsonl").read_text().splitlines()[1])["targets"]
    targets = [target | {"id": "5", "gold": None}]
    assert pq.read_table(tmp_path / "out.parquet").to_pylist() == [
        {"text": "", "id": "1", "n": 1, "none": None, "tags": None, "targets": []},
        {"text": "a ? bat", "id": '"x"', "n": 2, "none": None, "tags": '["a"]', "targets": targets},
    ]


@pytest.mark.slow
def test_two_processes_finish_a_killed_job_in_input_order(cli, saved_model, tmp_path):
    write(tmp_path / "in.jsonl", [f"Bank {number} of the river." + " " * 4000 for number in range(400)])
    words = ["tag", "--model", saved_model, "--input", tmp_path / "in.jsonl", "--output"]
    with subprocess.Popen([sys.executable, "-m", "hf_wsd", *words, tmp_path / "out.jsonl"]) as first:
        while first.poll() is None and not any(tmp_path.glob("out.jsonl.parts/1-*")):
            time.sleep(0.005)
        first.kill()
    assert not (tmp_path / "out.jsonl").exists()
    messages = launch("-m", "hf_wsd", *words, tmp_path / "out.jsonl")
    assert "Going on from" in messages
    assert "have changed" not in messages
    cli(*words, tmp_path / "alone.jsonl")
    together, alone = (
        [json.loads(line, parse_float=lambda _: None) for line in (tmp_path / name).read_text().splitlines()]
        for name in ("out.jsonl", "alone.jsonl")
    )
    assert together == alone
    assert [row["n"] for row in together] == list(range(400))


def test_a_second_job_on_one_output_stops_at_once_and_harms_nothing(tag, tmp_path, monkeypatch, capsys):
    run, refusals = jobs.Job.run, []

    def with_a_rival(job, *args):
        run(job, *args)
        assert job.folder.stat().st_mode & 0o077 == 0
        refusals.append(main(["tag", "a bat", "--output", "out.jsonl", "--model", "no such model"]))
        refusals.append(capsys.readouterr().err)

    monkeypatch.setattr(jobs.Job, "run", with_a_rival)
    (tmp_path / f".out.jsonl.{'0' * 32}.partial").write_text("left by a killed job")
    tag()
    assert refusals[0] == 1
    assert "Another job is writing out.jsonl" in refusals[1]
    assert len((tmp_path / "out.jsonl").read_text().splitlines()) == len(TEXTS)
    assert {file.name for file in tmp_path.iterdir()} == {"in.jsonl", "out.jsonl"}


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o444])
def test_an_output_keeps_its_permissions(tag, tmp_path, mode):
    (tmp_path / "out.jsonl").touch()
    (tmp_path / "out.jsonl").chmod(mode)
    tag()
    assert (tmp_path / "out.jsonl").stat().st_mode & 0o777 == mode
