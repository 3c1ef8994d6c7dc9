from hypothesis import given
from hypothesis import strategies as st

from hf_wsd.processing.pconan.decoding_plan import plan_decoding


def plan(counts, reach=99, limit=9, max_rounds=None):
    spans = [(index, index + 1) for index in range(len(counts))]
    return plan_decoding(spans, [(start - reach, end + reach) for start, end in spans], counts, limit, max_rounds)


def test_fewest_senses_first_and_nearest_first():
    assert plan([5, 1, 0, 2, 3], limit=2) == [(2, (1, 3)), (0, ()), (0, ()), (1, (1,)), (2, (3, 1))]
    assert plan([5, 1, 0, 2, 3], reach=1) == [(1, (1,)), (0, ()), (0, ()), (1, ()), (2, (3,))]
    assert plan([5, 1, 0, 2, 3], max_rounds=1) == [(1, (1,)), (0, ()), (0, ()), (1, (1,)), (1, (1,))]


def test_a_target_never_sees_one_that_overlaps_it():
    assert plan_decoding([(0, 2), (1, 2), (0, 2)], [(0, 9)] * 3, [1, 2, 3], 9, None) == [(0, ()), (1, ()), (1, ())]


@given(st.lists(st.integers(0, 6), max_size=30), st.integers(0, 4), st.none() | st.integers(1, 3))
def test_all_that_a_word_sees_is_decided_in_an_earlier_round(counts, limit, max_rounds):
    steps = plan(counts, 5, limit, max_rounds)
    for count, step in zip(counts, steps, strict=True):
        assert (step.round > 0) == (count > 1)
        assert step.round <= (max_rounds or len(counts))
        assert len(step.neighbours) <= limit
        assert all(steps[other].round < step.round and 0 < counts[other] <= count for other in step.neighbours)
