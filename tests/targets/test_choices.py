from hypothesis import given
from hypothesis import strategies as st

from hf_wsd.targets.choices import Option, settle, shortlist

#: For each word, its options: a logit, the model's support, and how far ahead the words that it covers are.
WORDS = st.lists(
    st.lists(
        st.tuples(st.integers(-4, 4), st.integers(-4, 4), st.sets(st.integers(1, 3), max_size=2)),
        min_size=1,
        max_size=3,
        unique_by=lambda option: option[0],
    ),
    max_size=8,
)


def choices_of(words):
    return [
        [
            Option(start, (start, number, support), logit, frozenset(start + step for step in steps))
            for number, (logit, support, steps) in enumerate(options)
        ]
        for start, options in enumerate(words)
    ]


def by_hand(choices, margin, weight):
    if not choices:
        return []
    top = max(option.logit for option in choices[0])
    near = [option for option in choices[0] if option.logit == top or top - option.logit < margin]
    best = max(near, key=lambda option: (option.logit + weight * option.reading[2], option.logit))
    return [
        best.reading,
        *by_hand([options for options in choices[1:] if options[0].start not in best.covers], margin, weight),
    ]


@given(WORDS, st.integers(0, 9))
def test_a_shortlist_drops_no_word_that_could_still_be_a_target(words, margin):
    choices = choices_of(words)
    assert list(settle(shortlist(choices, margin), lambda reading: reading[2])) == by_hand(choices, margin, 1)


@given(WORDS)
def test_with_no_margin_only_the_winners_are_left(words):
    choices = choices_of(words)
    assert [best.reading for (best,) in shortlist(choices, 0)] == by_hand(choices, 0, 0)
