import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tiny import MARKUP, record, write_jsonl

from hf_wsd.evaluation.f1 import compare

BANK, LENDER, BAT, CLUB = "bank%1:17:01::", "bank%1:14:00::", "bat%1:05:00::", "bat%1:06:00::"


@settings(max_examples=20)
@given(st.integers(1, 40), st.integers(0, 40), st.integers(0, 200))
def test_the_p_value_is_that_of_the_exact_sign_test(wins, losses, ties):
    result = compare([("g", "g", "x")] * wins + [("g", "x", "g")] * losses + [("g", "g", "g")] * ties)
    tail = sum(math.comb(wins + losses, k) for k in range(min(wins, losses) + 1)) / 2 ** (wins + losses)
    assert result["p_value"] == pytest.approx(min(1, 2 * tail), abs=0.02)
    assert result["difference"] == pytest.approx((wins - losses) / (wins + losses + ties))


def test_the_interval_is_paired():
    result = compare([("g", "g", "x")] * 120 + [("g", "x", "g")] * 80 + [("g", "g", "g"), ("g", "x", "x")] * 2400)
    error = 1.96 * math.sqrt((0.04 - 0.008**2) / 5000)
    assert result["interval"] == pytest.approx([0.008 - error, 0.008 + error], abs=6e-4)


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [
        record("It rained. We sat on the bank of a river. It stopped.", "bank", id="1", gold=[BANK]),
        record("The bank lent it.", "bank", id="2", gold=[LENDER]),
        record(f"{MARKUP} a bat", "bat", id=MARKUP.replace(" ", ""), gold=[BAT]),
        record("They bank here.", "bank", id="4", gold=["bank%2:40:02::"]),
    ]
    write_jsonl(tmp_path / "data.jsonl", rows)
    (tmp_path / "a.key.txt").write_text(f"1 {LENDER}\n2 {LENDER}\n4 bank%2:40:02::\n")
    (tmp_path / "b.key.txt").write_text(f"1 {BANK}\n2 {BANK}\n{rows[2]['targets'][0]['id']} {CLUB}\n4 bank%2:38:00::")
    return ("evaluate", "--data", "data.jsonl")


def test_a_comparisons_errors_can_be_browsed(files, cli, tab, tmp_path, wordnet):
    report = json.loads(cli(*files, "--keys", "a.key.txt", "--compare", "b.key.txt", "--report", "r.html", "--json"))
    assert (report["f1"], report["comparison"]["rival_f1"]) == pytest.approx((4 / 7, 1 / 4))
    assert {name: scores["targets"] for name, scores in report["candidates"].items()} == {"5 to 9": 2, "10 to 19": 2}
    assert report["tag_counts"]["21 to 100"]["targets"] == 1
    seen = []
    for event in ("request", "pageerror", "console"):
        tab.on(event, lambda payload: seen.append(payload))
    tab.goto((tmp_path / "r.html").as_uri())
    assert "57.1" in tab.inner_text("#summary")
    assert "not significant" in tab.inner_text("#summary")
    assert tab.evaluate("document.documentElement.scrollWidth") <= 400
    shown = tab.locator("#errors li:visible")
    assert shown.count() == 4
    tab.select_option("[name=wrong]", "A")
    assert shown.locator("p").inner_text() == "We sat on the bank of a river."
    assert all(wordnet[key].definition in shown.inner_text() for key in (BANK, LENDER))
    tab.select_option("[name=wrong]", "B")
    tab.select_option("[name=pos]", "VERB")
    assert shown.locator("p").inner_text() == "They bank here."
    tab.select_option("[name=wrong]", "")
    tab.select_option("[name=pos]", "")
    tab.fill("[name=words]", "NOCTURNAL")
    tab.press("[name=words]", "Enter")
    assert (shown.locator("p").inner_text(), tab.inner_text("#shown")) == (f"{MARKUP} a bat", "1")
    assert "No answer" in shown.inner_text()
    assert (tab.locator("img").count(), tab.title(), len(seen)) == (0, "Word sense report", 1)


def test_a_model_equals_its_own_key_file(files, cli, saved_model, tmp_path):
    data = tmp_path / "data.jsonl"
    data.write_text(data.read_text().replace('"gold"', '"pos": "NOUN", "gold"').rsplit("\n", 2)[0])
    cli("tag", "--input", data, "--model", saved_model, "--format", "key", "--output", "own.key.txt")
    for systems in (
        ("--model", saved_model, "--compare", "own.key.txt"),
        ("--keys", "own.key.txt", "--compare", saved_model),
    ):
        pair = json.loads(cli(*files, *systems, "--json"))["comparison"]
        assert (pair["difference"], pair["interval"], pair["p_value"]) == (0, [0, 0], 1)
    cli(*files, "--model", saved_model, "--report", "r.html")
    assert saved_model not in (tmp_path / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("--keys", "a.key.txt", "--report", "data.jsonl"), "ends in .html"),
        (("--keys", "a.key.txt", "--model", "x"), "--keys or --model"),
        (("--keys", "a.key.txt", "--compare", "c.key.txt"), "c.key.txt: No such file"),
    ],
)
def test_a_mistake_is_named(words, message, files, cli):
    assert message in cli(*files, *words, fails=True)


@pytest.mark.slow
def test_escher_beats_bem_by_its_published_margin(benchmark_data, cli):
    escher, bem = (benchmark_data / "predictions" / f"{name}.ALL.key.txt" for name in ("escher", "bem"))
    data = benchmark_data / "raganato" / "ALL" / "ALL.data.xml"
    report = json.loads(cli("evaluate", "--data", data, "--keys", escher, "--compare", bem, "--json"))
    assert (report["f1"], report["comparison"]["rival_f1"]) == pytest.approx((0.807, 0.790), abs=5e-4)
    assert report["comparison"]["p_value"] < 0.001
