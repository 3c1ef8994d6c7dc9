"""A test set from the example sentences of an Open Multilingual Wordnet file."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ..files import StrPath
from ..inventory import SenseInventory, normalize_pos
from ..inventory.omw import read_omw


def read_omw_examples(path: StrPath) -> Iterator[dict[str, Any]]:
    """Yield a record for each example that has a lemma of its synset in one place, uninflected and ambiguous.

    A sentence that is listed under several senses of that lemma has them all as gold.
    """
    file = read_omw(path)
    known = SenseInventory.wordnet().synsets(file.lemmas)
    rivals = Counter((lemma, offset[-1]) for offset in known for lemma in file.lemmas[offset])
    gold: dict[tuple[str, int, int, str, str], list[str]] = {}
    for offset in (offset for offset in file.examples if offset in known):
        for text in dict.fromkeys(unicodedata.normalize("NFC", text) for text in file.examples[offset]):
            found = [(*match.span(), lemma) for lemma in file.lemmas[offset] for match in _mentions(lemma, text)]
            if not found:
                continue
            start, end, lemma = max(found, key=lambda span: span[1] - span[0])
            alone = all(start <= other[0] and other[1] <= end for other in found)
            has_context = any(map(str.isalpha, text[:start] + text[end:]))
            if alone and has_context and rivals[lemma, offset[-1]] > 1:
                gold.setdefault((text, start, end, lemma, normalize_pos(offset[-1])), []).append(offset)
    for number, ((text, start, end, lemma, pos), offsets) in enumerate(gold.items()):
        target = {"id": f"{file.language}.{number}", "start": start, "end": end, "lemma": lemma, "pos": pos}
        yield {"text": text, "targets": [target | {"gold": offsets}]}


def _mentions(lemma: str, text: str) -> Iterator[re.Match[str]]:
    return re.finditer(rf"(?<!\w){re.escape(lemma.replace('_', ' '))}(?!\w)", text, re.IGNORECASE)
