"""Test sets: finding their files, and joining their instances."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..corpora import load_corpus
from ..corpora.loading import PASSAGE_WORDS
from ..corpora.raganato import default_key_file, set_name
from ..errors import WSDError
from ..files import StrPath
from .report import Instance


def load_test_sets(paths: Sequence[StrPath], raw_text: bool = False) -> dict[Path, Any]:
    """Load files, and the `.data.xml` files under folders. For raw text each sentence is a record."""
    return {
        file: load_corpus(file, key_file=_key_file(file), max_words=0 if raw_text else PASSAGE_WORDS)
        for file in _files(paths)
    }


def instances_by_set(files: Mapping[Path, list[Instance]]) -> list[Instance]:
    """Join the instances of several files, each with its set's name. A set that two files hold is counted once."""
    sets: dict[str, list[Instance]] = {}
    for file, all_of_file in files.items():
        sets_of_file: dict[str, list[Instance]] = {}
        for instance in all_of_file:
            sets_of_file.setdefault(instance.test_set or set_name(file), []).append(instance)
        for name, instances in sets_of_file.items():
            if name not in sets:
                sets[name] = instances
            elif [instance.gold for instance in instances] != [instance.gold for instance in sets[name]]:
                sets[f"{name} ({file})"] = instances
    return [replace(instance, test_set=name) for name, members in sets.items() for instance in members]


def _files(paths: Sequence[StrPath]) -> Iterator[Path]:
    for path in map(Path, paths):
        files = sorted(path.rglob("*.data.xml")) if path.is_dir() else [path]
        if not files:
            raise WSDError(f"{path}: there is no .data.xml file in this folder.")
        yield from files


def _key_file(file: Path) -> Path | None:
    return default_key_file(file) if file.suffix.lower() == ".xml" else None
