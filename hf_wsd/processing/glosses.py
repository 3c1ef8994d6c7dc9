"""The text that stands for a sense."""

from ..inventory import Sense


def gloss_text(sense: Sense, synonyms: int, hypernyms: int, examples: int) -> str:
    """Return `synonyms: definition (hypernyms). examples`, with at most the given number of each.

    The senses of one synset get the same text, so that they share one vector.

    >>> bank = Sense("b", "bank", "sloping land", hypernyms=("slope",), examples=("up on the bank",))
    >>> gloss_text(bank, synonyms=4, hypernyms=2, examples=1)
    'bank: sloping land (slope). up on the bank'
    """
    text = sense.definition
    if synonyms:
        text = ", ".join(sense.synonyms[:synonyms] or [sense.lemma.replace("_", " ")]) + ": " + text
    if sense.hypernyms[:hypernyms]:
        text += f" ({', '.join(sense.hypernyms[:hypernyms])})"
    return ". ".join([text, *sense.examples[:examples]])
