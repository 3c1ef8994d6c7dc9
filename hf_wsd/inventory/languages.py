"""Other languages' inventories: their own lemmas, with English glosses."""

import logging
from dataclasses import replace
from pathlib import Path

from ..errors import WSDError
from ..files import StrPath
from .omw import read_omw
from .sense import Sense
from .sense_inventory import SenseInventory
from .xl_wsd import language_in_name, read_meanings, read_xl_wsd

logger = logging.getLogger(__name__)


def omw_inventory(path: StrPath) -> SenseInventory:
    """Its senses have no examples. WordNet's are often the originals of the file's own, which are its test data."""
    file, wordnet = read_omw(path), SenseInventory.wordnet()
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
    return SenseInventory.from_senses(senses, Path(path).name, notice=notice, language=file.language)


def xl_wsd_inventory(path: StrPath, glosses: StrPath | None, language: str | None) -> SenseInventory:
    """A candidate with no gloss stays, with an empty definition: leaving it out would make the task easier."""
    entries, wordnet = read_xl_wsd(path), SenseInventory.wordnet()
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
    bare = [own.key for own in senses if not own.definition]
    if len(bare) == len(senses):
        raise WSDError(f"{glosses} gives no gloss or {wordnet.name} synset for any id of {path}.")
    if bare:
        logger.warning(f"{path}: {len(bare):,} of {len(senses):,} candidates have no gloss, for example {bare[0]}.")
    language = language or language_in_name(path)
    exceptions = wordnet.exceptions if language == wordnet.language else None
    return SenseInventory.from_senses(senses, Path(path).name, exceptions, wordnet.notice if synsets else "", language)
