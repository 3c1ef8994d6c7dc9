import pytest

from hf_wsd.targets.phrasal_verbs import particle_of
from hf_wsd.targets.words import split_words


@pytest.mark.parametrize(
    ("text", "particle"),
    [
        ("turned it down", "down"),
        ("TURNED THE OFFER DOWN.", "down"),
        ("turned Ann’s first offer down flat", "down"),
        ("put it on before dinner", "on"),
        ("put it on\n\nThe rest", "on"),
        ("turned down the offer", None),
        ("put it on ice", None),
        ("walked the dog down the street", None),
        ("turned the back to us", None),
        ("kept it up-to-date", None),
        ("turned, looking down", None),
        ("turned and sat down", None),
        ("turned the page\n\nDown we went", None),
        ("turned the very best first offer down", None),
        ("turned", None),
    ],
)
def test_a_particle_follows_a_short_object_and_has_none_of_its_own(text, particle):
    found = particle_of(split_words(text), 0)
    assert (found and found.word.form) == particle
