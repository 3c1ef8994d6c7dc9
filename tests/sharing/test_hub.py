"""Uploads and downloads through the real client. It reads its settings on import, so each part is a process."""

import json
import os
import subprocess
import sys

import pytest
from local_hub import LocalHub
from tiny import ROOT

TEXT = "She sat on the bank of the river."
WHOLE = {"README.md", "config.json", "hf_wsd_classes.py", "inventory.parquet", "model.safetensors"}
WHOLE |= {"processor_config.json", "target_finder.safetensors", "tokenizer.json", "tokenizer_config.json"}

UPLOAD = """
import json, pathlib, runpy, sys, hf_wsd
from huggingface_hub import upload_file
from transformers import pipeline
from tiny import ROOT, QUIET, arbitrary_records, new_pconan, pconan_processor

folder, backbone, text = sys.argv[1:]
sys.argv = ["share_model.py", "me/bi", "--model", folder]
runpy.run_path(str(ROOT / "examples" / "share_model.py"), run_name="__main__")
wsd = pipeline("word-sense-disambiguation", model=folder)
results = {"me/bi": wsd(text)}
wsd.model.similarity.log_scale.data += 1
wsd.push_to_hub("me/bi", revision="sharper", license="mit")
results["sharper"] = wsd(text)

upload_file(path_or_fileobj=b"My own words.", path_in_repo="README.md", repo_id="me/bi")
pipeline("word-sense-disambiguation", model=folder).push_to_hub("me/bi")

settings = {"max_steps": 2, "save_steps": 1, "push_to_hub": True, "hub_model_id": "me/pconan", "hub_token": "hf_secret"}
args = hf_wsd.WSDTrainingArguments("out", disable_tqdm=True, **settings)
model, processor, records = new_pconan(backbone), pconan_processor(backbone), arbitrary_records()
trainer = hf_wsd.WSDTrainer(model, args, train_dataset=records, eval_dataset=records, processing_class=processor)
for name in ("labelled.csv", ".env", "README.md", "frozen/vectors.sqlite"):
    pathlib.Path("out", name).parent.mkdir(exist_ok=True)
    pathlib.Path("out", name).write_text("hf_secret")
trainer.train()
results["f1"] = trainer.evaluate()["eval_f1"]
trainer.push_to_hub(license="apache-2.0")
results["me/pconan"] = pipeline("word-sense-disambiguation", model="out")(text)
print(json.dumps(results))
"""

PRIVACY = """
import json, os, sys, hf_wsd
from transformers import pipeline
from tiny import DATA, arbitrary_records

def refusal(call, *args, **options):
    try:
        call(*args, **options)
    except hf_wsd.WSDError as error:
        return str(error)

def trainer(name, processor, **settings):
    args = hf_wsd.WSDTrainingArguments(name, hub_model_id=f"me/{name}", disable_tqdm=True, **settings)
    return hf_wsd.WSDTrainer(plain.model, args, train_dataset=arbitrary_records(), processing_class=processor)

plain = pipeline("word-sense-disambiguation", model=sys.argv[1])
terms = pipeline("word-sense-disambiguation", model=sys.argv[1], inventory=DATA / "terms.csv")
sentences = hf_wsd.with_corpus_examples(plain.processor.inventory, arbitrary_records())
refusals = [
    refusal(plain.push_to_hub, "me/never", privat=True),
    refusal(plain.push_to_hub, "me/never", use_auth_token="hf_secret"),
    refusal(plain.save_pretrained, "never", push_to_hub=True, repo_id="me/never", privat=True),
    refusal(plain.processor.push_to_hub, "me/never", privat=True),
    refusal(trainer("never", plain.processor).push_to_hub, use_auth_token="hf_secret"),
    refusal(trainer("never", plain.processor).create_model_card, use_auth_token="hf_secret"),
]
plain.push_to_hub("me/plain")
terms.push_to_hub("me/terms")
terms.push_to_hub("me/chosen", private=False)
terms.processor.push_to_hub("me/processor")
trainer("sentences", plain.processor.with_inventory(sentences)).push_to_hub()
trainer("steps", terms.processor, push_to_hub=True)
trainer("resumable", plain.processor, push_to_hub=True, max_steps=1, hub_strategy="checkpoint").train()
assert os.listdir("resumable") == ["checkpoint-1"]
public = [refusal(terms.push_to_hub, "me/plain"), refusal(plain.push_to_hub, "me/plain", private=True)]
print(json.dumps([refusals, public]))
"""

WITH_THE_IMPORT = """
import json, sys, hf_wsd
from transformers import AutoConfig, AutoModel, AutoProcessor, pipeline

task, text = "word-sense-disambiguation", sys.argv[1]
results = {name: pipeline(task, model=name)(text) for name in ("me/bi", "me/pconan")}
results["sharper"] = pipeline(task, model="me/bi", revision="sharper")(text)
for model, processor in ((AutoModel, AutoProcessor), (hf_wsd.PconanForWSD, hf_wsd.PconanProcessor)):
    loaded = {"model": model.from_pretrained("me/pconan"), "processor": processor.from_pretrained("me/pconan")}
    assert pipeline(task, **loaded)(text) == results["me/pconan"]
assert type(AutoConfig.from_pretrained("me/bi", revision="sharper")) is hf_wsd.DisentangledBiEncoderConfig
print(json.dumps(results))
"""

WITHOUT_THE_IMPORT = """
import json, os, sys
from transformers import AutoModel, AutoProcessor, pipeline

task, trust = "word-sense-disambiguation", {"trust_remote_code": True}
text, first, name = sys.argv[1:]
if first == "pipeline":
    wsd = pipeline(task, model=name, **trust)
else:
    processor = AutoProcessor.from_pretrained(name, **trust)
    wsd = pipeline(task, model=AutoModel.from_pretrained(name, **trust), processor=processor)
wsd.save_pretrained("again")
print(json.dumps([wsd(text), os.listdir("again")]))
"""


@pytest.fixture(scope="module")
def hub():
    with LocalHub() as server:
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def run(hub, tmp_path_factory):
    def run(program, *words):
        home = tmp_path_factory.mktemp("home")
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        environment |= {"HF_ENDPOINT": hub.url, "HF_HOME": str(home), "HF_TOKEN": "hf_dummy", "NO_PROXY": "127.0.0.1"}
        environment |= {"HF_HUB_DISABLE_XET": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "no_proxy": "127.0.0.1"}
        environment["PYTHONPATH"] = os.pathsep.join(map(str, (ROOT, ROOT / "tests")))
        command = [sys.executable, "-c", program, *words]
        output = subprocess.check_output(command, env=environment, cwd=home, text=True, stdin=subprocess.DEVNULL)
        return json.loads(output.splitlines()[-1])

    return run


@pytest.fixture(scope="module")
def uploaded(run, saved_model, backbone):
    return run(UPLOAD, saved_model, backbone, TEXT)


def test_the_pipeline_and_the_trainer_upload_one_whole_folder(hub, uploaded):
    assert hub.files("me/bi").keys() == WHOLE == hub.files("me/pconan").keys()
    assert hub.private["me/bi"]
    assert b"license: mit" in hub.files("me/bi", "sharper")["README.md"]
    card = hub.files("me/pconan")["README.md"].decode()
    assert all(part in card for part in ("license: apache-2.0", f"value: {round(uploaded['f1'], 4)}", '"me/pconan"'))


def test_an_edited_card_on_the_hub_stays(hub, uploaded):
    assert hub.files("me/bi")["README.md"] == b"My own words."


def test_no_token_or_local_path_is_uploaded(hub, uploaded, backbone):
    files = [file for commit in hub.commits.values() for file in commit.items()]
    assert [name for name, content in files if b"hf_secret" in content or backbone.encode() in content] == []


def test_misspelt_options_make_no_request_and_own_text_is_private(hub, run, saved_model):
    misspelt, public = run(PRIVACY, saved_model)
    assert [message.rpartition("Did you mean ")[2] for message in misspelt[:5]] == [
        f"{name!r}?" for name in ("private", "token", "private", "private", "token")
    ]
    assert "no field 'use_auth_token'" in misspelt[5]
    assert "me/never" not in hub.branches
    names = ("plain", "terms", "chosen", "processor", "sentences", "steps")
    assert [hub.private[f"me/{name}"] for name in names] == [False, True, False, True, True, True]
    assert all("is a public repository" in message for message in public)
    assert b"terms.csv" not in hub.files("me/plain")["README.md"]
    assert hub.files("me/resumable").keys() > WHOLE | {"last-checkpoint/optimizer.pt"}


def test_with_the_import_every_loader_takes_an_id_and_a_revision(run, uploaded):
    assert uploaded["sharper"] != uploaded["me/bi"]
    assert run(WITH_THE_IMPORT, TEXT) == {name: uploaded[name] for name in ("me/bi", "me/pconan", "sharper")}


@pytest.mark.parametrize(("first", "name"), [("pipeline", "me/bi"), ("auto", "me/pconan")])
def test_without_the_import_trusting_the_code_is_enough(run, uploaded, first, name):
    results, saved = run(WITHOUT_THE_IMPORT, TEXT, first, name)
    assert (results, set(saved)) == (uploaded[name], WHOLE)
