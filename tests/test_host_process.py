"""The library leaves the process that imports it as it found it."""

import json
import subprocess
import sys
import threading

from tiny import TASK
from transformers import pipeline

PROGRAM = """
import csv, gc, json, os, sys, torch
from transformers import BertModel, pipeline

def state():
    settings = {name: value for name, value in os.environ.items() if "CACHE_CAPACITY" in name}
    return [settings, csv.field_size_limit(), gc.isenabled(), gc.get_threshold(), torch.get_num_threads()]

torch.set_num_threads(2)
before, during = state(), []
import hf_wsd

wsd = pipeline("word-sense-disambiguation", sys.argv[1], precision="bf16", device="cpu")
wsd.model.get_input_embeddings().register_forward_hook(lambda *_: during.append(state()))
wsd("a river bank")
assert len(hf_wsd.load_corpus(sys.argv[2])[0]["text"]) > csv.field_size_limit()
seen = [*during, state()]
if os.fork() == 0:
    wsd("a bat")
    os._exit(state() != before)
print(json.dumps([before, seen, os.wait()[1]]))
"""


def test_tagging_and_reading_change_no_setting_of_the_process(saved_model, tmp_path):
    (tmp_path / "long.csv").write_text(f"text,word,sense\n{'a ' * 70_000}bank,bank,bank.n.01")
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM, saved_model, tmp_path / "long.csv"], timeout=300)
    before, seen, child_status = json.loads(printed)
    assert (seen, child_status) == ([before] * 3, 0)


def test_two_pipelines_do_not_wait_for_each_other(saved_model, wsd):
    other, results = pipeline(TASK, saved_model), []
    with other.predictor.predicting():
        thread = threading.Thread(target=lambda: results.append(wsd("a river")), daemon=True)
        thread.start()
        thread.join(60)
        assert len(results) == 1
