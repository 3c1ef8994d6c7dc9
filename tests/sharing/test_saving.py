import contextlib
import dataclasses
import itertools
import json
import re
import shutil
from pathlib import Path

import pytest
from huggingface_hub import ModelCard
from hypothesis import given, settings
from hypothesis import strategies as st
from peft import LoraConfig, get_peft_model
from tiny import DATA, TASK, arbitrary_records, new_model, new_pconan, pconan_processor, shaken
from transformers import pipeline

from hf_wsd import Sense, SenseInventory, WSDError, load_corpus


def card_scores(folder):
    results = ModelCard.load(folder / "README.md").data.eval_results or ()
    return {(result.dataset_name, result.metric_type): result.metric_value for result in results}


def test_the_card_has_the_scores_of_the_saved_weights_and_no_others(backbone, make_trainer, tmp_path):
    trainer = make_trainer(new_model(backbone), load_corpus(DATA / "sample.data.xml"), max_steps=1)
    trainer.train()
    f1 = trainer.evaluate()["eval_f1"]
    trainer.save_model(tmp_path / "first")
    assert card_scores(tmp_path / "first")["sample.data.xml", "f1"] == round(f1, 4)
    card = (tmp_path / "first" / "README.md").read_text()
    assert "| Training data | sample.data.xml |" in card
    assert "Princeton University" in card
    assert str(DATA) not in card + (tmp_path / "first" / "config.json").read_text()

    wsd = pipeline(TASK, model=str(tmp_path / "first"))
    wsd.save_pretrained(tmp_path / "second")
    assert card_scores(tmp_path / "second") == card_scores(tmp_path / "first")
    pipeline(TASK, model=str(tmp_path / "first"), inventory=DATA / "terms.csv").save_pretrained(tmp_path / "terms")
    shaken(wsd.model)
    wsd.save_pretrained(tmp_path / "second")
    assert card_scores(tmp_path / "second") == card_scores(tmp_path / "terms") == {}


def test_card_metadata_outlasts_a_later_save_and_edits_are_kept(backbone, make_trainer, tmp_path):
    trainer, path = make_trainer(new_model(backbone)), tmp_path / "out" / "README.md"
    trainer.create_model_card(license="mit", finetuned_from="some/encoder")
    trainer.save_model()
    data = ModelCard.load(path).data
    assert (data.license, data.base_model) == ("mit", "some/encoder")
    edited = path.read_text().replace("## Scores", "Ours is for law.\n\n## Scores")
    path.write_text(edited)
    trainer.save_model()
    assert path.read_text() == edited


def test_names_and_notices_stay_text_in_the_card(saved_model, tmp_path):
    markup = "</pre>\n\n<script>x</script> | [a](b)"
    inventory = SenseInventory.from_senses([Sense("a", "tap", "a faucet")], name=markup, notice=markup)
    pipeline(TASK, model=saved_model, inventory=inventory).save_pretrained(tmp_path)
    card = (tmp_path / "README.md").read_text()
    (row,) = (line for line in card.splitlines() if line.startswith("| Senses"))
    assert (row.count("|"), card.count("</pre>"), "<script>" in card, "[a]" in row) == (3, 1, False, False)


@pytest.mark.parametrize("failure", [OSError, KeyboardInterrupt])
def test_a_failed_save_leaves_the_old_model_whole(saved_model, tmp_path, monkeypatch, failure):
    wsd = pipeline(TASK, model=saved_model)
    wsd.save_pretrained(tmp_path)
    before = {file.name: file.read_bytes() for file in tmp_path.iterdir()}
    shaken(wsd.model)

    def fail(*_):
        raise failure

    monkeypatch.setattr(SenseInventory, "save", fail)
    with pytest.raises(failure):
        wsd.save_pretrained(tmp_path)
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_save_that_stops_at_any_rename_leaves_the_old_model_or_the_new(tmp_path, monkeypatch):
    old, new = (pipeline(TASK, str(DATA / "format-1" / name)) for name in ("bi-encoder-paper", "bi-encoder"))
    new.processor = new.processor.with_inventory(new.processor.inventory.without(["bank%1:17:01::"]))
    records, replace, seen = arbitrary_records()[:3], Path.replace, []

    for allowed in itertools.count():
        old.save_pretrained(tmp_path, max_shard_size="200KB")
        assert not list(tmp_path.glob("_*"))
        moves = itertools.count()

        def killed(source, destination, moves=moves, allowed=allowed):
            if destination.parent == tmp_path and next(moves) == allowed:
                raise KeyboardInterrupt
            return replace(source, destination)

        with monkeypatch.context() as patch, contextlib.suppress(KeyboardInterrupt):
            patch.setattr(Path, "replace", killed)
            new.save_pretrained(tmp_path)
            break
        seen.append([old(records), new(records)].index(pipeline(TASK, str(tmp_path))(records)))
    assert seen == [0] + [1] * 8
    assert not list(tmp_path.glob("model-*"))


def test_a_save_removes_abandoned_ones_and_keeps_permissions(wsd, tmp_path):
    wsd.save_pretrained(tmp_path)
    (tmp_path / "_partial-x1y2").mkdir()
    (tmp_path / "inventory.parquet").chmod(0o600)
    wsd.save_pretrained(tmp_path)
    assert not list(tmp_path.glob("_*"))
    assert (tmp_path / "inventory.parquet").stat().st_mode & 0o777 == 0o600


def test_an_adapter_or_a_variant_leaves_the_weights_and_whole_weights_replace_an_adapter(backbone, tmp_path):
    records, folder = arbitrary_records(), str(tmp_path)
    pipeline(TASK, new_pconan(backbone), processor=pconan_processor(backbone)).save_pretrained(folder)
    base, weights = pipeline(TASK, folder), (tmp_path / "model.safetensors").read_bytes()
    model = shaken(get_peft_model(pipeline(TASK, folder).model, LoraConfig(r=2, target_modules=["query"])))
    adapted = pipeline(TASK, model, processor=base.processor)
    adapted.save_pretrained(folder)
    base.save_pretrained(folder, variant="copy")
    assert (tmp_path / "model.safetensors").read_bytes() == weights
    assert pipeline(TASK, folder)(records) == adapted(records) != base(records)
    base.save_pretrained(folder)
    assert pipeline(TASK, folder)(records) == base(records)


@pytest.mark.parametrize(
    "change",
    [
        lambda wsd: setattr(wsd.model.config, "prediction_prior_factor", 0.0),
        lambda wsd: setattr(wsd.processor, "max_context_length", 9),
        lambda wsd: wsd.model.gloss_centre.mean.add_(1),
        lambda wsd: setattr(wsd, "processor", wsd.processor.with_inventory(other_counts(wsd.processor.inventory))),
    ],
)
def test_a_cards_scores_go_with_anything_that_changes_predictions(saved_model, make_trainer, change, tmp_path):
    wsd = pipeline(TASK, saved_model)
    trainer = make_trainer(wsd.model, processor=wsd.processor)
    trainer.evaluate()
    wsd.save_pretrained(tmp_path / "model")
    assert card_scores(tmp_path / "model")
    change(wsd)
    wsd.save_pretrained(tmp_path / "model")
    assert card_scores(tmp_path / "model") == {}


def other_counts(inventory):
    return inventory.with_senses([dataclasses.replace(inventory["bank%1:17:01::"], count=0)])


@pytest.mark.parametrize("name", ["données.jsonl", "数据.jsonl"])
def test_a_data_sets_type_is_one_that_the_hub_takes(backbone, make_trainer, name, tmp_path):
    trainer = make_trainer(new_model(backbone), load_corpus(shutil.copy(DATA / "sample.jsonl", tmp_path / name)))
    trainer.evaluate()
    trainer.save_model()
    result = ModelCard.load(tmp_path / "out" / "README.md").data.eval_results[0]
    assert re.fullmatch(r"[\w.-]+", result.dataset_type, re.ASCII)
    assert result.dataset_name == name


@pytest.mark.parametrize("file", ["config.json", "processor_config.json"])
def test_a_newer_format_is_refused_by_name(wsd, tmp_path, file):
    wsd.save_pretrained(tmp_path)
    (tmp_path / file).write_text(json.dumps(json.loads((tmp_path / file).read_text()) | {"format_version": 99}))
    with pytest.raises(WSDError, match="has format version 99"):
        pipeline(TASK, model=str(tmp_path))


@settings(max_examples=40)
@given(st.dictionaries(st.text(min_size=1), st.tuples(st.text(min_size=1), st.text(), st.lists(st.text())), min_size=1))
def test_any_inventory_survives_saving(tmp_path, rows):
    senses = [Sense(key, lemma, text, examples=tuple(examples)) for key, (lemma, text, examples) in rows.items()]
    inventory = SenseInventory.from_senses(senses)
    inventory.save(tmp_path / "inventory.parquet")
    assert list(SenseInventory.load(tmp_path / "inventory.parquet")) == list(inventory)
    assert {sense.key: sense.definition for sense in inventory} == {key: row[1] for key, row in rows.items()}
