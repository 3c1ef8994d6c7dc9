"""The text that stands for a sense."""

from functools import lru_cache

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


def usable_example(sense: Sense, text: str) -> str:
    """Return the sense's first example that is not taken from `text`, or an empty string.

    >>> usable_example(Sense("k", "bank", "a slope", examples=("he sat on the bank", "a bank")), "He sat on the bank.")
    'a bank'
    """
    return next((example for example in sense.examples if not is_taken_from(example, text)), "")


def is_taken_from(example: str, text: str) -> bool:
    """A phrase of under four words may recur by chance, so it counts only if it is the whole text."""
    example_letters, letters = _letters(example), _letters(text)
    return example_letters == letters or (example_letters in letters and len(example.split()) >= 4)


@lru_cache(maxsize=4096)  # A record's text is asked for once for each candidate, and common examples again and again.
def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
