"""Exporting WordNet 3.0 through nltk."""

import warnings

from nltk.corpus.reader import WordNetCorpusReader

from ..errors import WSDError
from .nltk_data import find_nltk_corpus
from .pos import normalize_pos
from .sense import Sense
from .sense_inventory import SenseInventory

_LETTER_BY_SYNSET_TYPE = {"1": "n", "2": "v", "3": "a", "4": "r", "5": "a"}


class _EnglishWordNet(WordNetCorpusReader):
    def map_wn(self, version: str = "wordnet") -> None:
        """Skip the mapping to other languages, which would load a second copy of WordNet."""


def open_wordnet() -> WordNetCorpusReader:
    with warnings.catch_warnings(action="ignore"):  # It warns that other languages are unavailable.
        reader = _EnglishWordNet(find_nltk_corpus("wordnet"), None)
    if reader.get_version() != "3.0":
        raise WSDError(f"nltk's corpus 'wordnet' is version {reader.get_version()}, and 3.0 is needed.")
    return reader


def export_wordnet() -> SenseInventory:
    reader = open_wordnet()

    def lines(name: str) -> list[list[str]]:
        return [line.split() for line in reader.raw(name).splitlines()]

    # index.sense is the authority on keys, sense order and tag counts. Unlike nltk's lemmas, it
    # lists a key once where a synset holds two spellings, such as "Earth" and "earth".
    index = sorted(lines("index.sense"), key=lambda row: (row[0].split(":")[0].replace("%5", "%3"), int(row[2])))
    senses = []
    for key, offset, _, count in index:
        lemma, position = key.split("%")
        letter = _LETTER_BY_SYNSET_TYPE[position[0]]
        synset = reader.synset_from_pos_and_offset(letter, int(offset))
        hypernyms = sorted(synset.hypernyms() + synset.instance_hypernyms())
        senses.append(
            Sense(
                key=key,
                lemma=lemma,
                definition=synset.definition(),
                pos=normalize_pos(letter),
                synset=synset.name(),
                offset=int(offset),
                examples=tuple(synset.examples()),
                synonyms=tuple(name.replace("_", " ") for name in synset.lemma_names()),
                hypernyms=tuple(parent.lemma_names()[0].replace("_", " ") for parent in hypernyms),
                count=int(count),
                lexicographer_file=int(position[2:4]),
            )
        )
    exceptions: dict[str, dict[str, list[str]]] = {}
    for name in ("noun", "verb", "adj", "adv"):
        forms = exceptions[name.upper()] = {}
        for form, *bases in lines(f"{name}.exc"):
            forms.setdefault(form, []).extend(bases)
    return SenseInventory.from_senses(senses, "WordNet 3.0", exceptions, notice=reader.raw("LICENSE"))
