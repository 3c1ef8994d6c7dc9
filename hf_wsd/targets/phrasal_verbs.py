"""Phrasal verbs whose object stands between verb and particle, as in "turned the offer down"."""

from collections.abc import Sequence
from typing import NamedTuple

from .words import Word


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PARTICLES = _words("apart aside away back down forward off out together up")
# These are prepositions far more often than particles, unless nothing follows that could be their object.
_MOSTLY_PREPOSITIONS = _words("across along around behind by in on over through")
_LINKS = _words("after and as at because before but for from if into of or so than to until when while with without")
_PRONOUNS = _words(
    "it them him her me us you this that these those myself yourself himself herself itself ourselves themselves "
    "something anything everything someone anyone everyone somebody anybody everybody things"
)
_DETERMINERS = _words("the a an my your his her its our their this that these those some all every each another")
_LONGEST_OBJECT = 4
# What the phrasal verb gains over the plain one after a pronoun, fitted on SemCor. After other objects they are level.
_PRONOUN_LOGIT = 2.0


class Particle(NamedTuple):
    """A word that may be a verb's particle, and what that reading adds to the verb's logit."""

    word: Word
    logit: float


def particle_of(words: Sequence[Word], verb: int) -> Particle | None:
    """Return the particle that follows a short object of `words[verb]`, if there is one."""
    for place in range(verb + 1, min(len(words), verb + _LONGEST_OBJECT + 2)):
        word = words[place]
        if word.after_break or word.form in _LINKS or not (word.form.isalnum() or word.form == "'s"):
            return None
        if word.form in _PARTICLES or word.form in _MOSTLY_PREPOSITIONS:
            between = [object_word.form for object_word in words[verb + 1 : place]]
            if not between or between[-1] in _DETERMINERS - _PRONOUNS or _has_object(words, place):
                return None
            return Particle(word, _PRONOUN_LOGIT * (len(between) == 1 and between[0] in _PRONOUNS))
    return None


def _has_object(words: Sequence[Word], place: int) -> bool:
    if place + 1 == len(words) or words[place + 1].after_break:
        return False
    following = words[place + 1].form
    if words[place].form in _MOSTLY_PREPOSITIONS and following.isalnum():
        return following not in _LINKS
    return following in _DETERMINERS or following == "-"
