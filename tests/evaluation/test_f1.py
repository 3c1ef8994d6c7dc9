import json

import evaluate
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import DATA, record

import hf_wsd
from hf_wsd import WSDError
from hf_wsd.corpora import read_keys
from hf_wsd.evaluation import build_report, predict_instances, score, score_files


def test_partial_credit_and_unanswered_targets():
    scores = score([(["a", "b"], ["b"]), (["c"], ["c", "x"]), (["d"], ["a"]), (["e"], [])])
    assert (scores["precision"], scores["recall"]) == (1.5 / 3, 1.5 / 4)
    assert scores["f1"] == pytest.approx(2 * 0.5 * 0.375 / 0.875)
    assert scores["macro_f1"] == pytest.approx((2 / 3 + 1 + 2 / 3 + 0 + 0) / 5)


@given(st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from("abcde")), min_size=1))
def test_single_answers_give_accuracy_and_the_textbook_macro_f1(pairs):
    scores = score(([gold], [answer]) for gold, answer in pairs)
    golds, answers = zip(*pairs, strict=True)
    each = [2 * pairs.count((sense, sense)) / (golds.count(sense) + answers.count(sense)) for sense in set(golds)]
    assert scores["f1"] == pytest.approx(sum(gold == answer for gold, answer in pairs) / len(pairs))
    assert scores["macro_f1"] == pytest.approx(sum(each) / len(each))


def test_files_are_scored_by_slice_and_unknown_ids_are_ignored(tmp_path, caplog):
    predicted = tmp_path / "predicted.key.txt"
    predicted.write_text("d000.s001.t000 bank%1:17:09::\nd001.s000.t000 bank%1:06:00::\nother bank%1:06:00::\n")
    report = score_files(DATA / "sample.gold.key.txt", predicted)
    assert (report["precision"], report["recall"], report["first_sense_f1"]) == (0.5, 0.25, 0.75)
    assert {pos: scores["targets"] for pos, scores in report["pos"].items()} == {"NOUN": 3, "VERB": 1}
    assert (report["slices"]["lfs"]["f1"], report["slices"]["mfs"]["f1"]) == (1, 0)
    assert "1 keys are not in WordNet 3.0, for example 'bank%1:17:09::'" in caplog.text
    predicted.write_text("other bank%1:06:00::\n")
    with pytest.raises(WSDError, match="shares no id"):
        score_files(DATA / "sample.gold.key.txt", predicted)


def test_a_gold_key_that_the_inventory_lacks_is_reported_and_counts_as_wrong(wsd, caplog):
    records = [record("a dentist", "dentist", gold=[key]) for key in ("dentist%1:18:00::", "dentist%1:18:09::")]
    assert build_report(predict_instances(wsd.predictor, records))["f1"] == 0.5
    assert "1 gold keys are not in WordNet 3.0" in caplog.text


def test_raw_text_needs_the_exact_span(wsd):
    text = "Two fire engines and a dentist arrived."
    records = [
        record(text, "dentist", gold=["dentist%1:18:00::"]),
        record(text, "engines", gold=["engine%1:06:00::"]),
    ]
    report = build_report(predict_instances(wsd.predictor, records, raw_text=True))
    assert (report["precision"], report["recall"]) == (1, 0.5)


def test_the_evaluate_metric_takes_senses_lists_and_blanks(tmp_path):
    metric = evaluate.load(hf_wsd.METRIC_PATH, cache_dir=str(tmp_path))
    first, second = "bank%1:17:01::", "bank%1:14:00::"
    report = metric.compute(predictions=[first, [first, second], None], references=[[first], second, [second]])
    assert (report["precision"], report["recall"]) == (0.75, 0.5)
    assert report["slices"]["lfs"]["recall"] == 0.25
    metric.add(prediction="ab", reference="ba")
    assert metric.compute()["f1"] == 0
    with pytest.raises(WSDError, match="one item for each target"):
        metric.compute(predictions="ab", references="ab")
    with pytest.raises(WSDError, match="needs a gold sense"):
        metric.compute(predictions=["a", "b"], references=["a"])


@pytest.mark.parametrize(
    ("system", "f1", "macro_f1", "mfs", "lfs"),
    [
        ("glossbert", 76.9, 71.29, 94.0, 45.0),
        ("bem", 79.0, 73.92, 94.2, 50.5),
        ("escher", 80.7, 76.43, 94.2, 55.2),
    ],
)
def test_reproduces_the_reference_figures(cli, benchmark_data, system, f1, macro_f1, mfs, lfs):
    files = (
        benchmark_data / "raganato/ALL/ALL.gold.key.txt",
        benchmark_data / f"predictions/{system}.ALL.key.txt",
    )
    report = json.loads(cli("score", *files, "--json"))
    slices = report["slices"]
    # The slices' reference figures are shares of their targets, and ESCHER leaves two unanswered.
    figures = (report["f1"], slices["mfs"]["recall"], slices["lfs"]["recall"])
    assert [round(100 * figure, 1) for figure in figures] == [f1, mfs, lfs]
    assert round(100 * report["macro_f1"], 2) == macro_f1
    assert [round(100 * scores["first_sense_f1"], 1) for scores in (report, *slices.values())] == [
        65.2,
        100,
        0,
    ]
    assert (slices["mfs"]["targets"], slices["lfs"]["targets"]) == (4728, 2525)
    assert [scores["targets"] for scores in report["sets"].values()] == [2282, 1850, 455, 1644, 1022]

    gold, predicted = map(read_keys, files)
    by_metric = hf_wsd.load_metric().compute(
        predictions=[predicted.get(key) for key in gold], references=list(gold.values())
    )
    assert by_metric == report | {"sets": {}}


@pytest.mark.slow
def test_evaluating_a_folder_counts_each_set_once_beside_the_first_sense(cli, benchmark_data, saved_model):
    report = json.loads(cli("evaluate", "--model", saved_model, "--data", benchmark_data / "raganato", "--json"))
    assert (report["targets"], report["slices"]["lfs"]["targets"]) == (7253, 2525)
    assert round(100 * report["first_sense_f1"], 1) == 65.2
    assert list(report["sets"]) == ["senseval2", "senseval3", "semeval2007", "semeval2013", "semeval2015"]


@pytest.mark.parametrize(
    ("gold", "answer", "f1"),
    [
        ("bank%1:14:00::", "depository_financial_institution.n.01", 1),
        ("bank%1:14:00::", "bank.n.02", 1),
        ("bank%1:14:00::", "08420278-n", 1),
        ("bank%1:14:00::", "bank.n.01", 0),
        ("bank%1:14:00::", "banking_company%1:14:00::", 0),
        ("depository_financial_institution.n.01", "bank%1:14:00::", 1),
        ("recent%5:00:00:past:00", "recent%3:00:00:past:00", 1),
        ("recent%3:00:00:past(a):00", "late.s.02", 1),
    ],
)
def test_any_name_of_a_sense_scores_as_its_key(cli, tmp_path, gold, answer, f1):
    (tmp_path / "gold").write_text(f"a {gold}")
    (tmp_path / "answers").write_text(f"a {answer}")
    assert json.loads(cli("score", tmp_path / "gold", tmp_path / "answers", "--json"))["f1"] == f1
    assert hf_wsd.load_metric().compute(predictions=[answer], references=[gold])["f1"] == f1


def test_candidates_and_gold_take_any_name_of_a_sense(wsd):
    banks = record("two banks", "banks", candidates=["bank.n.01", "depository_financial_institution.n.01"])
    assert {candidate["sense"] for candidate in wsd(banks, top_k=9)[0]["candidates"]} == {
        "bank%1:17:01::",
        "bank%1:14:00::",
    }
    banks["targets"][0]["gold"] = "bank.n.02"
    recent = record("recent news", "recent", gold="recent%3:00:00:past:00", candidates=["recent%3:00:00:past:00"])
    assert wsd.processor([banks, recent])["labels"].tolist() == [[0, 1], [1, 0]]
    assert wsd.processor(record("recent news", "recent", gold="recent%3:00:00:past:00"))["labels"].sum() == 1
