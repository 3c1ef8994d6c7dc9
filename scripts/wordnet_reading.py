"""Exporting WordNet 3.0 through nltk."""

import warnings
from collections import Counter
from typing import Any

from nltk.corpus.reader import WordNetCorpusReader
from wordnet_gloss import definition_in

from hf_wsd.errors import WSDError
from hf_wsd.inventory.graph import synset_number
from hf_wsd.inventory.nltk_data import find_nltk_corpus
from hf_wsd.inventory.pos import normalize_pos
from hf_wsd.inventory.sense import Sense
from hf_wsd.inventory.sense_inventory import SenseInventory

_LETTER_BY_SYNSET_TYPE = {"1": "n", "2": "v", "3": "a", "4": "r", "5": "a"}
_FILE_BY_LETTER = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
_LINKS_OF_A_RELATION = 16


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
    # nltk's definitions lose their own quotations, and keep the punctuation and the authors of the examples.
    glosses = {
        (letter, line[:8]): line.partition("|")[2]
        for letter, name in _FILE_BY_LETTER.items()
        for line in reader.raw(f"data.{name}").splitlines()
    }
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
                definition=definition_in(glosses[letter, offset]),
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
    for name in _FILE_BY_LETTER.values():
        forms = exceptions[name.upper()] = {}
        for form, *bases in lines(f"{name}.exc"):
            forms.setdefault(form, []).extend(bases)
    inventory = SenseInventory.from_senses(senses, "WordNet 3.0", exceptions, notice=reader.raw("LICENSE"))
    return inventory.with_links(_links(reader, senses))


def _related(synset: Any) -> list[list[Any]]:
    """Return the synsets that are broader, narrower, similar, derived and otherwise associated."""

    def by_word(*relations: str) -> list[Any]:
        return [word.synset() for lemma in synset.lemmas() for name in relations for word in getattr(lemma, name)()]

    parts = synset.part_meronyms() + synset.part_holonyms() + synset.member_meronyms() + synset.member_holonyms()
    return [
        synset.hypernyms() + synset.instance_hypernyms(),
        synset.hyponyms() + synset.instance_hyponyms(),
        synset.similar_tos() + synset.also_sees() + synset.verb_groups() + synset.attributes(),
        by_word("derivationally_related_forms", "pertainyms"),
        synset.topic_domains() + parts + synset.entailments() + synset.causes() + by_word("antonyms"),
    ]


def _links(reader: WordNetCorpusReader, senses: list[Sense]) -> dict[str, list[int]]:
    """Link only synsets that have an ambiguous or a tagged word. The others would double the glosses to encode."""
    rivals = Counter((sense.lemma, sense.pos) for sense in senses)
    counts: Counter[str] = Counter()
    for sense in senses:
        if sense.count or rivals[sense.lemma, sense.pos] > 1:
            counts[str(sense.synset)] += sense.count or 0

    def commonest(synsets: list[Any]) -> list[Any]:
        kept = {synset for synset in synsets if synset.name() in counts}
        return sorted(kept, key=lambda synset: (-counts[synset.name()], synset.name()))[:_LINKS_OF_A_RELATION]

    def numbers(name: str) -> list[int]:
        others = (other for group in _related(reader.synset(name)) for other in commonest(group))
        return sorted({synset_number(other.offset(), normalize_pos(other.pos())) for other in others})

    return {name: numbers(name) for name in counts}
