import json
import math

import numpy as np
import pytest
from tiny import DATA

from hf_wsd.evaluation import Instance, build_report, score
from hf_wsd.evaluation.uncertainty import calibration


def test_the_interval_of_an_accuracy_is_the_binomial_one():
    scores = score([(["a"], ["a"])] * 1600 + [(["a"], ["b"])] * 400, intervals=True)
    spread = 1.96 * math.sqrt(0.8 * 0.2 / 2000)
    assert scores["f1_interval"] == pytest.approx([0.8 - spread, 0.8 + spread], abs=0.002)


def test_intervals_count_unanswered_targets_and_resample_senses_for_the_macro_f1():
    pairs = [([f"s{number}"], [f"s{number}"] * (number % 2)) for number in range(400)]
    scores = score(pairs, intervals=True)
    assert sum(scores["f1_interval"]) / 2 == pytest.approx(2 / 3, abs=0.005)
    assert scores["macro_f1_interval"] == pytest.approx([0.451, 0.549], abs=0.005)
    assert scores == score(pairs, intervals=True)


def test_calibration_by_hand():
    result = calibration([(1.0, True), (0.9, False), (0.55, True), (0.55, False)], targets=5)
    assert result["error"] == pytest.approx((abs(1 - 1.9) + abs(1 - 1.1)) / 4)
    rows = {row["score"]: (row["coverage"], row["precision"]) for row in result["thresholds"]}
    assert (rows[0], rows[0.9], rows[0.95]) == ((0.8, 0.5), (0.4, 0.5), (0.2, 1))


def test_true_probabilities_have_no_calibration_error():
    scores, draws = np.random.default_rng(0).random((2, 50_000))
    assert calibration(list(zip(scores, draws < scores, strict=True)), len(scores))["error"] < 0.01


def test_slices_follow_the_training_data():
    def instance(gold, candidates):
        return Instance((gold,), (gold,), candidates=tuple(candidates))

    instances = [instance(gold, "abcd") for gold in "abccddd"] + [instance("x", "xy"), instance("z", "z")]
    slices = build_report(instances, seen={"a": 1, "b": 6, "c": 5})["slices"]
    sizes = {name: scores["targets"] for name, scores in slices.items()}
    assert sizes == {"mfs": 3, "lfs": 6, "rare_sense": 2, "unseen_sense": 3, "unseen_lemma": 1}


def test_the_command_prints_intervals_slices_and_thresholds(cli, saved_model, tmp_path):
    trained = tmp_path / "train.jsonl"
    trained.write_text(json.dumps({"text": "bat", "targets": [{"start": 0, "end": 3, "gold": ["bat%1:05:00::"]}]}))
    data = DATA / "sample.data.xml"
    printed = cli("evaluate", "--model", saved_model, "--data", data, "--intervals", "--trained-on", trained)
    assert all(part in printed for part in ("unseen lemma", " to ", "calibration error", "coverage"))


@pytest.mark.slow
def test_eschers_score_on_senses_that_semcor_lacks(cli, benchmark_data):
    files = (benchmark_data / "raganato/ALL/ALL.gold.key.txt", benchmark_data / "predictions/escher.ALL.key.txt")
    unseen = json.loads(cli("score", *files, "--trained-on", "semcor", "--json"))["slices"]["unseen_sense"]
    assert (unseen["targets"], round(100 * unseen["recall"], 1)) == (562, 52.8)
