import json

import pytest
from datasets import Dataset
from tiny import DATA, QUIET, ROOT, TASK, arbitrary_records, new_model, new_pconan, new_processor, pconan_processor
from transformers import Trainer, TrainingArguments, pipeline


@pytest.mark.parametrize("make", [(new_model, new_processor), (new_pconan, pconan_processor)])
def test_the_stock_trainer_lowers_the_plain_loss_and_saves_a_whole_model(make, backbone, tmp_path):
    model, processor = (build(backbone) for build in make)
    records = Dataset.from_list(arbitrary_records()[:2])
    args = TrainingArguments(str(tmp_path), remove_unused_columns=False, max_steps=30, learning_rate=2e-3, **QUIET)
    trainer = Trainer(model, args, processor, records, records, processing_class=processor)
    before = trainer.evaluate()["eval_loss"]
    assert before == pytest.approx(model(**processor(records).to(model.device)).loss.item(), rel=1e-4)
    trainer.train()
    assert trainer.evaluate()["eval_loss"] < before / 2
    trainer.save_model()
    assert pipeline(TASK, model=str(tmp_path))(records) == pipeline(TASK, model, processor=processor)(records)


def test_the_recipe_teaches_a_saved_model_a_glossarys_senses_from_csv(either_wsd, cli, tmp_path):
    either_wsd.save_pretrained(tmp_path / "start")
    labelled, output = tmp_path / "labelled.csv", tmp_path / "tuned"
    labelled.write_text("text;word;sense\nthe US was light;US;ultrasound\nrun to a river in the US;US;country\n")
    data = ("--train_data", labelled, "--eval_data", labelled, "--inventory", DATA / "terms.csv", "--with_wordnet")
    settings = ("--model", tmp_path / "start", "--output_dir", output, "--max_steps", 120, "--learning_rate", 3e-3)
    metrics = json.loads(cli("train", ROOT / "hf_wsd" / "recipes" / "fine-tune.yaml", *data, *settings))
    assert metrics["eval_f1"] == 1
    assert "ultrasound" in cli("tag", "the US was light", "--model", output)


def test_a_label_may_name_a_synset(cli, saved_model, wsd):
    report = json.loads(cli("evaluate", "--model", saved_model, "--data", DATA / "labelled.csv", "--json"))
    assert (report["targets"], report["first_sense_f1"]) == (3, pytest.approx(2 / 3))
