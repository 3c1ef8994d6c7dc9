"""Runs the examples in the README, in docs/ and in examples/. Training ones get a tiny backbone and corpus."""

import ast
import graphlib
import importlib.util
import re
import runpy
import shlex
import shutil
import sys

import pytest
from tiny import DATA, ROOT, arbitrary_records, write_jsonl

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(\w[\w. ]*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def words_and_scores(text):
    """Return a text's words, in which each number with a decimal point is a float."""
    pieces = re.split(r"(?<![\w.])(\d+\.\d+)(?![\w.])", text)
    return [word for place, piece in enumerate(pieces) for word in ([float(piece)] if place % 2 else piece.split())]


def matches(printed, shown):
    """A score may differ by 0.03, or a percentage by 3, since processors round differently."""
    expected = words_and_scores(shown)
    return words_and_scores(printed) == [
        pytest.approx(word, abs=3 if word > 1 else 0.03) if isinstance(word, float) else word for word in expected
    ]


def test_printed_scores_are_compared():
    assert matches("bank.n.01 {'score': 0.91} 79.8", "bank.n.01  {'score': 0.92}\n78.0")
    assert not any(matches("bank.n.01 0.91", shown) for shown in ("bank.n.01 0.8", "bank.n.02 0.91", "bank.n.01"))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A working folder with the files that the docs speak of."""
    monkeypatch.chdir(tmp_path)
    write_jsonl(tmp_path / "train.jsonl", arbitrary_records())
    (tmp_path / "story.txt").write_text("She sat on the bank of the river.\n")
    for suffix in (".data.xml", ".gold.key.txt"):
        shutil.copy(DATA / f"sample{suffix}", tmp_path / f"semeval2007{suffix}")
    for name in ("wn-data-ita.tab", "inventory.zh.txt", "bn-glosses.txt", "test-zh.data.xml", "test-zh.gold.key.txt"):
        shutil.copy(DATA / name, tmp_path)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    yield tmp_path
    shutil.rmtree(tmp_path)  # Some examples save copies of the default model.


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if {"python", "console"} & dict(blocks(page)).keys()],
    ids=lambda page: page.name,
)
def test_a_pages_examples_run_and_print_what_it_shows(page, folder, backbone, saved_model, cli, capsys):
    names = {}
    for language, code in blocks(page):
        code = code.replace("google-bert/bert-base-uncased", backbone).replace('"semcor"', '"train.jsonl"')
        code = code.replace("runs/multilingual", saved_model)
        if language == "python":
            capsys.readouterr()
            exec(code, names)
            shown = " ".join(re.findall(r"^# (.*)", code, re.MULTILINE))
            printed = capsys.readouterr().out
            assert not shown or matches(printed, shown), printed
        elif language == "console":
            for example in re.split(r"^\$ ", code, flags=re.MULTILINE)[1:]:
                command, _, shown = example.partition("\n")
                printed = cli(*shlex.split(command)[1:])
                assert not shown.strip() or matches(printed, shown), printed
        elif language in ("yaml", "jsonl"):
            (folder / f"example.{language}").write_text(code, encoding="utf-8")
        elif language.startswith("csv "):
            (folder / language.removeprefix("csv ")).write_text(code, encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_folders_import_in_the_order_that_the_layout_gives():
    order = re.findall(r"^\| `(\w+)/`", (ROOT / "docs" / "development.md").read_text(encoding="utf-8"), re.MULTILINE)
    assert sorted(order) == sorted(file.parent.name for file in ROOT.glob("hf_wsd/*/__init__.py"))
    for place, folder in enumerate(order):
        for file in (ROOT / "hf_wsd" / folder).rglob("*.py"):
            imported = {module.split(".")[1] for module in imports_of(file)}
            assert not imported & set(order[place + 1 :]), file


def imports_of(file):
    """Return the package's modules that a file imports from, even inside a function."""
    package = ".".join(file.relative_to(ROOT).parent.parts)
    nodes = (node for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))) if isinstance(node, ast.ImportFrom))
    names = (importlib.util.resolve_name("." * node.level + (node.module or ""), package) for node in nodes)
    return {name for name in names if name.startswith("hf_wsd.")}


def test_no_modules_import_each_other():
    files = (ROOT / "hf_wsd").rglob("*.py")
    graph = {".".join(file.relative_to(ROOT).with_suffix("").parts): imports_of(file) for file in files}
    graph = {name.removesuffix(".__init__"): imported - {name.rpartition(".")[0]} for name, imported in graph.items()}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(graph)


def run_example(name, monkeypatch, *words):
    monkeypatch.setattr(sys, "argv", [name, *map(str, words)])
    runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("tag_text.py", "\nlanguage\n"),
        ("use_glossary.py", "k8s.pod\nk8s.pod\nk8s.pod\npod%1:20:"),
        ("tag_dataset.py", "('keyboard', '03614007-n')"),
        ("use_spacy.py", "fire_engine%1:06:00::"),
    ],
)
def test_an_example_that_tags(name, shown, monkeypatch, capsys):
    run_example(name, monkeypatch)
    assert shown in capsys.readouterr().out


@pytest.mark.slow
def test_the_page_example(monkeypatch, folder):
    run_example("make_page.py", monkeypatch)
    assert 'data-sense="river.n.01"' in (folder / "senses.html").read_text(encoding="utf-8")


def test_the_fine_tuning_example(monkeypatch, folder, saved_model, cli):
    run_example("fine_tune.py", monkeypatch, "--model", saved_model, "--output", "out")
    assert "k8s.configmap" in cli("tag", "two config maps", "--model", "out")


def test_the_training_example(monkeypatch, folder, backbone, cli):
    run_example("train_model.py", monkeypatch, "--backbone", backbone, "--data", "train.jsonl", "--output", "out")
    assert "bank%1" in cli("tag", "a river bank", "--model", "out")


def test_the_picture_example(monkeypatch, folder, backbone):
    run_example("draw_pconan.py", monkeypatch, "--tokenizer", backbone, "--output", "picture.png")
    assert (folder / "picture.png").read_bytes().startswith(b"\x89PNG")
