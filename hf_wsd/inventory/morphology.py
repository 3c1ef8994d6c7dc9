"""From an inflected English word to the base forms that it may have."""

from collections.abc import Mapping, Sequence

#: Part of speech -> inflected form -> base forms.
Exceptions = Mapping[str, Mapping[str, Sequence[str]]]

# WordNet's rules of detachment, as (ending, replacement).
_RULES = {
    "NOUN": (
        ("s", ""), ("ses", "s"), ("ves", "f"), ("xes", "x"), ("zes", "z"),
        ("ches", "ch"), ("shes", "sh"), ("men", "man"), ("ies", "y"),
    ),
    "VERB": (("s", ""), ("ies", "y"), ("es", ""), ("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", "")),
    "ADJ": (("er", ""), ("est", ""), ("er", "e"), ("est", "e")),
    "ADV": (),
}  # fmt: skip


def base_forms(word: str, pos: str, exceptions: Exceptions) -> list[str]:
    """Return what `word` could be an inflection of. The caller checks which of these exist.

    >>> base_forms("axes", "NOUN", {"NOUN": {"axes": ["axis"]}})
    ['axis', 'axe', 'ax']
    """
    forms = list(exceptions.get(pos, {}).get(word, ()))
    forms += [word[: -len(ending)] + base for ending, base in _RULES[pos] if word.endswith(ending)]
    return [form for form in dict.fromkeys(forms) if form and form != word]
