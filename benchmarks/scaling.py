"""Measure how time grows from a usual input to one ten times its size: a glossary, and a book in one string."""

import argparse
import json
import random
import string
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from measuring import peak_memory_gb, seconds

from hf_wsd import SenseInventory, load_corpus
from hf_wsd.cli.model_options import add_model_options, load_pipeline
from hf_wsd.targets.resolver import TargetResolver


def timed(job: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    results = []
    return round(seconds(lambda: results.append(job(*arguments))), 2), results[0]


def write_glossary(path: Path, rows: int, rng: random.Random) -> None:
    def words(count: int) -> str:
        return " ".join("".join(rng.choices(string.ascii_lowercase, k=7)) for _ in range(count))

    lines = (f"{words(1 + row % 3)},{row},{words(10)},NOUN,{words(6)}\n" for row in range(rows))
    path.write_text("lemma,sense,definition,pos,example\n" + "".join(lines), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="a .data.xml file, whose sentences are shuffled into a book")
    parser.add_argument("--rows", type=int, default=100_000, help="of the larger glossary")
    parser.add_argument("--words", type=int, default=50_000, help="of the book")
    add_model_options(parser)
    args = parser.parse_args()

    rng, wsd = random.Random(0), load_pipeline(args)
    results: dict[str, Any] = {}
    with tempfile.TemporaryDirectory() as folder:
        for rows in (args.rows // 10, args.rows):
            write_glossary(path := Path(folder, "terms.csv"), rows, rng)
            loading, glossary = timed(SenseInventory.load, path)
            resolver = TargetResolver(glossary, wsd.predictor.processor.target_finder)
            indexing, _ = timed(getattr, resolver, "terms")
            results[f"glossary of {rows} rows"] = {"load_seconds": loading, "index_seconds": indexing}
    del glossary, resolver

    # Few sentences, so that both sizes find their gloss vectors ready. Each window is still a new one.
    sentences = list(load_corpus(args.data, max_words=0)["text"])[:30]
    wsd(" ".join(sentences))
    for size in (args.words // 10, args.words):
        book = " ".join(" ".join(rng.choices(sentences, k=size)).split()[:size])
        tagging, tagged = timed(wsd, book)
        results[f"text of {size} words"] = {"seconds": tagging, "targets": len(tagged)}
    print(json.dumps(results | {"peak_memory_gb": peak_memory_gb()}, indent=2))


if __name__ == "__main__":
    main()
