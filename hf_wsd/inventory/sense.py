"""One meaning of one lemma."""

import re
import unicodedata
from dataclasses import dataclass

from ..letters import plain_letters

_LETTERS = {"NOUN": "n", "VERB": "v", "ADJ": "a", "ADV": "r"}


@dataclass(frozen=True, slots=True)
class Sense:
    """One meaning of one lemma. Only `key`, `lemma` and `definition` are required.

    Attributes:
        key: The id that results and gold labels use, such as `bank%1:17:01::`.
        lemma: Lower case, with `_` between words.
        pos: NOUN, VERB, ADJ or ADV. None stands for any.
        synset: nltk's name for the synset, such as `bank.n.01`. A sense without one is a glossary's term.
        offset: The synset's offset in WordNet's data file.
        synonyms: All the words of the synset as they are written, in the language of the definition.
        hypernyms: The first word of each direct hypernym.
        count: How often the sense was tagged in WordNet's semantic concordances.
        lexicographer_file: The number of WordNet's semantic field, such as 17 for `noun.object`.
    """

    key: str
    lemma: str
    definition: str
    pos: str | None = None
    synset: str | None = None
    offset: int | None = None
    examples: tuple[str, ...] = ()
    synonyms: tuple[str, ...] = ()
    hypernyms: tuple[str, ...] = ()
    count: int | None = None
    lexicographer_file: int | None = None

    @property
    def wordnet_offset(self) -> str | None:
        """The synset as other wordnets and nltk's `of2ss` name it, such as `09213565-n`."""
        return None if self.offset is None or self.pos is None else f"{self.offset:08}-{_LETTERS[self.pos]}"


def normalize_lemma(lemma: str) -> str:
    """Spell a lemma as inventories do: `Fire engine` becomes `fire_engine`."""
    return "_".join(unicodedata.normalize("NFC", plain_letters(lemma).lower()).split())


def normalize_sense_key(key: str) -> str:
    """Spell a sense key as WordNet's index does. Other tools write a satellite as `%3`, or mark its head word.

    >>> normalize_sense_key("Recent%3:00:00:past(a):00"), normalize_sense_key("past%3:00:00::")
    ('recent%5:00:00:past:00', 'past%3:00:00::')
    """
    return re.sub(r"%3(?=:\d\d:\d\d:[^:])", "%5", re.sub(r"\((a|p|ip)\)(?=[:%])", "", key.lower()))


def normalize_offset(text: str) -> str | None:
    """Spell a synset as `Sense.wordnet_offset` does, or return None if the text names none.

    >>> normalize_offset("wn:01123148s"), normalize_offset("9213565-N"), normalize_offset("bank")
    ('01123148-a', '09213565-n', None)
    """
    match = re.fullmatch(r"(?:wn:)?(\d{4,8})-?([nvars])", text.lower())
    return match and f"{int(match[1]):08}-{match[2].replace('s', 'a')}"
