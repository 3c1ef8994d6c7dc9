import json

import numpy as np
import pytest
import torch
from tiny import DATA, ROOT, arbitrary_records, new_processor, record, write_jsonl
from transformers import AutoModel

from hf_wsd import WSDError, load_corpus, long_tail
from hf_wsd.experiments.correlation import mean_correlation
from hf_wsd.experiments.plan import Claim, Run, load_plan
from hf_wsd.experiments.results import summarize, verdict
from hf_wsd.experiments.synset_classifier import SynsetClassifier, encode_labelled

PLANS = ROOT / "hf_wsd" / "recipes" / "experiments"


def test_long_tail_keeps_rare_and_unseen_senses(tmp_path):
    def corpus(*golds):
        return load_corpus(
            write_jsonl(tmp_path / "a.jsonl", [record("a bank", "bank", gold=list(gold)) for gold in golds])
        )

    def kept(*arguments):
        return ["".join(row["targets"][0]["gold"]) for row in long_tail(*arguments)]

    train, test = corpus("a", "a", "a", "b", "b", "c"), corpus("a", "b", "d", "ac", "")
    assert (kept(train, 1), kept(train, 2), kept(train, 0)) == (["c"], ["b", "b", "c"], [])
    assert (kept(test, 2, train), kept(test, 3, train)) == (["b", "d"], ["a", "b", "d", "ac"])


def test_the_correlation_of_known_features():
    a, b = torch.randn(2, 20_000, generator=torch.Generator().manual_seed(0))
    assert mean_correlation(torch.stack([a, -3 * a + 1, b], 1)) == pytest.approx(1 / 3, abs=0.01)


def test_seeds_are_averaged_and_claims_use_those_that_both_arms_have():
    def outcome(*right):
        return {"set": {"parts": [(2 * is_right, 2) for is_right in right], "lfs": [True, False, False, False]}}

    runs = {
        Run("a", 3, 0): outcome(1, 1, 1, 0),
        Run("b", 3, 0): outcome(0, 0, 1, 0),
        Run("a", 3, 1): outcome(0, 1, 0, 0),
    }
    results = summarize(runs, [Claim("a", "b", 2), Claim("a", "unfinished")])["set, K = 3"]
    arm, (claim,) = results["arms"]["a"], results["claims"]
    assert (arm["f1"], arm["lfs_f1"], arm["f1_by_seed"]) == (0.5, 0.5, {0: 0.75, 1: 0.25})
    assert (claim["difference"], claim["claimed"]) == (0.5, 0.02)


@pytest.mark.parametrize(
    ("low", "high", "claimed", "expected"),
    [
        (-0.5, 0.5, 3.4, "no gain of the claimed size"),
        (-0.5, 0.5, 0.4, "this scale cannot decide the claim"),
        (0.2, 1.0, 3.4, "better, by less than claimed"),
        (3, 4, 3.4, "better"),
        (-2, -1, 0.4, "worse"),
        (-1, 1, None, "no difference shown"),
    ],
)
def test_verdicts(low, high, claimed, expected):
    assert verdict(low, high, claimed) == expected


def test_the_synset_classifier_learns_from_a_stock_forward_pass(backbone):
    encoder, processor = AutoModel.from_pretrained(backbone), new_processor(backbone)
    rows = [arbitrary_records()[index] for index in (0, 1, 2)]
    targets, vectors = encode_labelled(encoder, processor.tokenizer, processor.resolver, rows)
    batch = processor(rows[0])
    _, start, end = batch["target_spans"][0]
    layers = encoder(batch["context_input_ids"], output_hidden_states=True).hidden_states
    torch.testing.assert_close(vectors[0], sum(layers[-4:])[0, start:end].mean(0), atol=0.15, rtol=0)
    classifier = SynsetClassifier((targets * 9000, vectors.repeat(9000, 1)), 0, torch.device("cpu"))
    assert classifier.answers((targets, vectors)) == [list(resolved.target.gold) for resolved in targets]
    unseen = encode_labelled(
        encoder, processor.tokenizer, processor.resolver, [record("a crane", "crane", gold="crane.n.04")]
    )
    assert classifier.answers(unseen) == [[sense.key for sense in unseen[0][0].senses]]


@pytest.fixture
def experiment(cli, backbones, tmp_path):
    data = write_jsonl(tmp_path / "train.jsonl", arbitrary_records())

    def run(name, *words, **options):
        plan = load_plan(PLANS / name, {"eval_data": "any"})
        settings = plan.recipe_of(next(plan.runs())).settings
        family = "deberta" if settings.get("positions") == "relative" else "bert"
        small = {"backbone": backbones(family), "train_data": data, "eval_data": data, "held_out_documents": "[]"}
        small |= {"output_dir": tmp_path / "out", "frozen_cache_dir": "null", "max_steps": 2, "seeds": "[0]"}
        small |= {"gradient_accumulation_steps": 1, "save_strategy": "no", "load_best_model_at_end": "false"}
        small |= {"frozen_layers": 1} if "frozen_layers" in settings else {}
        test = DATA / "wn-data-ita.tab" if "lingual" in name else data
        flags = [word for name, value in small.items() for word in (f"--{name}", value)]
        return cli("experiment", PLANS / name, "--data", test, *flags, *words, **options)

    return run


@pytest.mark.parametrize("name", sorted(file.name for file in PLANS.iterdir() if "paper" not in file.name))
def test_an_experiment_runs_on_a_tiny_backbone(name, experiment, tmp_path):
    printed = experiment(name, *(("--long_tail", "[1, 3]") if "tail" in name else ()))
    plan, results = load_plan(PLANS / name), json.loads((tmp_path / "out" / "results.json").read_text())
    assert printed == (tmp_path / "out" / "results.md").read_text()
    assert (tmp_path / "out" / "results.png").read_bytes().startswith(b"\x89PNG")
    for group in results.values():
        assert (list(group["arms"]), len(group["claims"])) == ([*plan.arms, *plan.baselines], len(plan.claims))
    arms = [group["arms"] for group in results.values()]
    if name == "cross-lingual.yaml":
        assert arms[0]["random"]["f1"] == 0.5
    if name == "long-tail.yaml":
        assert "| train, K = 3 | whole |" in printed
        golds = [target["gold"] for row in arbitrary_records() for target in row["targets"]]
        _, counts = np.unique(golds, return_counts=True)
        assert [by_arm["whole"]["targets"] for by_arm in arms] == [counts[counts <= k].sum() for k in (1, 3)]
    if name == "ablation.yaml":
        assert [len(summary["correlations"]) for summary in arms[0].values()] == [4, 2, 4, 4]


@pytest.mark.parametrize("name", sorted(file.name for file in PLANS.glob("*-paper.yaml")))
def test_a_papers_experiment_has_the_small_ones_claims_and_no_prior(name):
    plans = load_plan(PLANS / name, {"eval_data": "any"}), load_plan(PLANS / name.replace("-paper", ""))
    assert plans[0].claims == plans[1].claims
    for recipe in (plan.recipe_of(run) for plan in plans for run in plan.runs()):
        assert not (recipe.model_settings.get("frequency_prior") or recipe.run.inventory_examples)


def test_a_finished_run_is_kept_and_other_settings_are_refused(experiment, tmp_path):
    one = ("ablation.yaml", "--arms", "{whole: {}}", "--claims", "[]")
    experiment(*one)
    weights = tmp_path / "out" / "whole" / "seed-0" / "model.safetensors"
    written = weights.stat().st_mtime_ns
    experiment(*one, "--seeds", "[0, 1]")
    results = json.loads((tmp_path / "out" / "results.json").read_text())
    assert (weights.stat().st_mtime_ns, list(results["train"]["arms"]["whole"]["f1_by_seed"])) == (written, ["0", "1"])
    assert "was trained with another learning_rate" in experiment(*one, "--learning_rate", 1, fails=True)
    moved = (tmp_path / "out").rename(tmp_path / "moved")
    experiment(*one, "--output_dir", moved)
    assert (moved / "whole" / "seed-0" / "model.safetensors").stat().st_mtime_ns == written
    assert len(list((moved / "whole" / "seed-0").glob("_outcome-*"))) == 1


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"arms": "{whole: {use_haed: false}}", "claims": "[]"}, "no setting 'use_haed'"),
        ({"arms": "{../up: {}}"}, "write each arm"),
        ({"claims": "[{arm: whole, against: nohead}]"}, "no arm 'nohead'"),
        ({"claims": "[whole]"}, "write each claim"),
        ({"seeds": "[0, 0]"}, "different whole numbers"),
        ({"seed": "4"}, "Use `seeds`"),
    ],
)
def test_a_bad_plan_is_refused(overrides, message):
    with pytest.raises(WSDError, match=message):
        load_plan(PLANS / "ablation.yaml", overrides)
