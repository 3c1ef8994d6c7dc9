"""Other languages' inventories: their own lemmas, with English glosses, as arguments of `from_senses`."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Protocol

from ..errors import WSDError
from ..files import StrPath
from .morphology import Exceptions
from .omw import read_omw
from .sense import Sense
from .xl_wsd import language_in_name, read_meanings, read_xl_wsd

logger = logging.getLogger(__name__)


class EnglishWordNet(Protocol):
    """What is needed of the inventory whose synsets and glosses these borrow."""

    name: str
    notice: str
    language: str
    exceptions: Exceptions

    def synsets(self, names: Iterable[str]) -> dict[str, Sense]: ...


def omw_senses(path: StrPath, wordnet: EnglishWordNet) -> dict[str, Any]:
    """Its senses have no examples. WordNet's are often the originals of the file's own, which are its test data."""
    file = read_omw(path)
    synsets = wordnet.synsets(file.lemmas)
    if lacking := [offset for offset in file.lemmas if offset not in synsets]:
        message = f"{path}: {len(lacking):,} of {len(file.lemmas):,} synsets are not in {wordnet.name}"
        if len(lacking) > len(synsets):
            raise WSDError(f"{message}, for example {lacking[0]}. Is this file for another version?")
        logger.warning(f"{message} and are left out, for example {lacking[0]}.")
    senses = (
        replace(synsets[offset], key=offset, lemma=lemma, count=None, examples=())
        for offset, lemmas in file.lemmas.items()
        if offset in synsets
        for lemma in lemmas
    )
    notice = f"{file.credit}\n\n{wordnet.notice}".strip()
    return {"senses": senses, "notice": notice, "language": file.language}


def xl_wsd_senses(
    path: StrPath, glosses: StrPath | None, language: str | None, wordnet: EnglishWordNet
) -> dict[str, Any]:
    """A candidate with no gloss stays, with an empty definition: leaving it out would make the task easier."""
    entries = read_xl_wsd(path)
    if glosses is None:
        raise WSDError(
            f"{path}: an XL-WSD inventory has no glosses. Name a BabelNet-to-WordNet mapping or a gloss file with "
            "--glosses FILE, or SenseInventory.load(path, glosses=FILE)."
        )
    links, texts = read_meanings(glosses)
    synsets = wordnet.synsets(links.values())

    def sense(key: str, lemma: str, pos: str) -> Sense:
        if linked := synsets.get(links.get(key, "")):
            return replace(linked, key=key, lemma=lemma, pos=pos, count=None)
        return Sense(key, lemma, texts.get(key, ""), pos)

    senses = [sense(key, lemma, pos) for (lemma, pos), keys in entries.items() for key in keys]
    bare = [candidate.key for candidate in senses if not candidate.definition]
    if len(bare) == len(senses):
        raise WSDError(f"{glosses} gives no gloss or {wordnet.name} synset for any id of {path}.")
    if bare:
        logger.warning(f"{path}: {len(bare):,} of {len(senses):,} candidates have no gloss, for example {bare[0]}.")
    language = language or language_in_name(path)
    exceptions = wordnet.exceptions if language == wordnet.language else None
    return {
        "senses": senses,
        "exceptions": exceptions,
        "notice": wordnet.notice if synsets else "",
        "language": language,
    }
