"""Parts of speech, under the names that WordNet, the Penn Treebank and Universal Dependencies use."""

from ..errors import WSDError

PARTS_OF_SPEECH = ("NOUN", "VERB", "ADJ", "ADV")

_NAMES = {
    "NOUN": "NOUN PROPN N NN NNS NNP NNPS",
    "VERB": "VERB AUX V VB VBD VBG VBN VBP VBZ",
    "ADJ": "ADJ ADJECTIVE A S J JJ JJR JJS",
    "ADV": "ADV ADVERB R RB RBR RBS",
}
POS_BY_TAG = {tag: pos for pos, tags in _NAMES.items() for tag in tags.split()}
_POS_BY_SYNSET_TYPE = {"1": "NOUN", "2": "VERB", "3": "ADJ", "4": "ADV", "5": "ADJ"}


def normalize_pos(tag: str) -> str:
    """Return NOUN, VERB, ADJ or ADV.

    >>> normalize_pos("s"), normalize_pos("VBD")
    ('ADJ', 'VERB')
    """
    try:
        return POS_BY_TAG[tag.strip().upper()]
    except KeyError:
        raise WSDError(
            f"unknown part of speech {tag!r}. Use NOUN, VERB, ADJ or ADV, "
            "a Penn tag such as NNS, or a WordNet letter (n, v, a, s, r)."
        ) from None


def split_sense_key(key: str) -> tuple[str, str] | None:
    """Return the lemma and part of speech that a WordNet sense key spells, or None for another id."""
    lemma, _, rest = key.partition("%")
    pos = _POS_BY_SYNSET_TYPE.get(rest[:1])
    return (lemma, pos) if pos and rest.count(":") >= 4 else None
