import pytest
import torch
from tiny import (
    PCONAN_FAMILIES,
    TASK,
    arbitrary_records,
    candidate_scores,
    needs_int8,
    new_pconan,
    pconan_processor,
    record,
    shaken,
)
from transformers import pipeline

from hf_wsd import PconanProcessor, WSDError, WSDTrainer
from hf_wsd.corpora import parse_record
from hf_wsd.modeling.pconan.roles import Role

RECORDS = arbitrary_records()


@pytest.fixture(scope="module")
def model(backbone):
    return shaken(new_pconan(backbone)).eval()


@pytest.fixture
def passes(model):
    batches = []
    hook = model.register_forward_pre_hook(lambda module, args, kwargs: batches.append(kwargs), with_kwargs=True)
    yield batches
    hook.remove()


@pytest.fixture
def tagger(model, backbone):
    return lambda **settings: pipeline(TASK, model=model, processor=pconan_processor(backbone, **settings))


def all_scores(wsd, records, **options):
    return [candidate_scores(result) for row in wsd(records, top_k=99, **options) for result in row]


@pytest.mark.parametrize("batch_size", [None, 1])
@torch.no_grad()
def test_rounds_give_what_deciding_one_word_at_a_time_gives(tagger, model, batch_size):
    wsd, expected = tagger(), []
    processor = wsd.processor
    for row in RECORDS:
        targets = processor.resolver.resolve(parse_record(row))
        passage, decided, by_target = processor.passage(row["text"], targets), {}, {}
        for index in sorted(range(len(targets)), key=lambda index: len(targets[index].senses)):
            item = processor.item(passage, index, decided)
            assert len(item.layouts[0].context_definitions) == len(decided)
            scores = model(**processor.collate([item]).to(model.device)).logits[0].softmax(0)
            decided[index] = item.senses[scores.argmax()]
            by_target[index] = dict(zip((sense.key for sense in item.senses), scores.tolist(), strict=True))
        expected += [pytest.approx(by_target[index], abs=1e-6) for index in sorted(by_target)]
    assert all_scores(wsd, RECORDS, batch_size=batch_size) == expected
    assert all_scores(tagger(max_context_definitions=0), RECORDS) != expected


def test_rounds_are_batched_across_passages_and_can_be_limited(tagger, passes):
    tagger()([RECORDS[2]] * 2)
    assert [len(batch["input_ids"]) for batch in passes] == [2, 2, 2]
    passes.clear()
    tagger(max_rounds=1)(RECORDS[2])
    assert [len(batch["input_ids"]) for batch in passes] == [3]


def test_a_one_sense_word_costs_no_pass_and_gives_its_definition(tagger, passes):
    wsd = tagger()
    assert wsd(record("a dentist", "dentist"))[0]["score"] == 1
    assert passes == []
    wsd({"text": "a dentist bank", "targets": [{"start": 2, "end": 9}, {"start": 10, "end": 14}]})
    assert [(len(batch["roles"]), Role.CONTEXT_DEFINITION in batch["roles"]) for batch in passes] == [(1, True)]


def test_gold_labels_change_no_prediction_in_the_pipeline_the_model_or_the_trainer(tagger, model, make_trainer, passes):
    wsd = tagger()
    blind = [row | {"targets": [target | {"gold": None} for target in row["targets"]]} for row in RECORDS]
    assert torch.equal(*(model(**wsd.processor(records).to(model.device)).logits for records in (RECORDS, blind)))
    assert wsd(RECORDS, top_k=99) == wsd(blind, top_k=99)
    passes.clear()
    wsd(blind)
    expected = [batch["input_ids"].tolist() for batch in passes]
    passes.clear()
    make_trainer(model, processor=wsd.processor).evaluate()
    assert [batch["input_ids"].tolist() for batch in passes] == expected


@pytest.mark.parametrize(
    ("family", "positions"),
    [("bert", "restarted"), ("bert", "sequential"), ("roberta", "sequential"), ("deberta", "relative")],
)
def test_all_59_senses_of_break_are_scored_deep_in_a_document(backbones, family, positions):
    processor = PconanProcessor.from_encoder_pretrained(backbones(family), positions=positions)
    wsd = pipeline(TASK, model=shaken(new_pconan(backbones(family))), processor=processor)
    (scores,) = all_scores(wsd, [record(f"{'and so on ' * 900}they break it{' and so on' * 300}", "break", pos="VERB")])
    assert len(set(scores.values())) == len(scores) == 59
    assert min(scores.values()) > 1e-3
    assert sum(scores.values()) == pytest.approx(1)


def test_raw_text_has_the_bi_encoders_targets(tagger, wsd):
    texts = ["Two fire engines took the <d> [SEP] <def> road to the bank.", "", "?!"]

    def targets(tagger):
        return [[(r["start"], r["end"], r["lemma"], r["pos"]) for r in row if r["sense"]] for row in tagger(texts)]

    assert targets(tagger()) == targets(wsd) != [[], [], []]
    (unknown,) = tagger()(record("\u200b", "\u200b"))
    assert unknown["sense"] is None


@needs_int8
@pytest.mark.parametrize("family", PCONAN_FAMILIES)
def test_int8_is_close_to_fp32(backbones, family):
    parts = {"model": shaken(new_pconan(backbones(family))), "processor": pconan_processor(backbones(family))}
    rounded, exact = (
        all_scores(pipeline(TASK, **parts, precision=precision, device="cpu"), RECORDS[:1])
        for precision in ("int8", "fp32")
    )
    assert rounded != exact
    assert rounded[0] == pytest.approx(exact[0], abs=0.01)


def test_the_command_line_sets_the_decoding(tagger, cli, saved_model, tmp_path):
    tagger().save_pretrained(tmp_path)
    words = ("tag", "The dentist ran to the bank.", "--format", "jsonl", "--model")
    assert (
        len(
            {cli(*words, tmp_path, *options) for options in ([], ["--max-rounds", 1], ["--max-context-definitions", 0])}
        )
        == 3
    )
    assert "has no setting 'max_rounds'" in cli(*words, saved_model, "--max-rounds", 1, fails=True)


def test_the_other_models_processor_is_refused(model, processor):
    with pytest.raises(WSDError, match="A PconanForWSD needs a PconanProcessor"):
        pipeline(TASK, model=model, processor=processor)
    with pytest.raises(WSDError, match="A PconanForWSD needs a PconanProcessor"):
        WSDTrainer(model, processing_class=processor)
