"""The tensor code against the rules written out one pair of tokens at a time."""

import itertools

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from hf_wsd.modeling.pconan.roles import Role
from hf_wsd.processing.pconan import constraints
from hf_wsd.processing.pconan.sequences import ContextDefinition, Gloss, Layout, SpecialIds, fit, token_tensors

SPECIAL = SpecialIds(cls=1, sep=2, pad=0, quote=3, marker=1)
# [CLS] 10 <d> 11 </d> 12 13 [SEP] <def> 20 21 <def> 22 <def> 30 <def> 31 <def> 40 [SEP]
#   0   1   2  3   4   5  6    7     8   9  10   11  12   13  14   15  16   17  18   19
LAYOUT = Layout(
    [9, 10, 11, 12, 13],
    (1, 5),
    (2, 3),
    (Gloss(0, [20, 21], [22]), Gloss(1, [30], [31])),
    (ContextDefinition((4, 5), [40]),),
)
SEGMENTS = {"context": 3, "definition": 9, "example": 12, "other": 14, "other example": 16, "context definition": 18}
TABLE = {
    "context": "..a.a.",
    "definition": "....b.",
    "example": "...cdc",
    "context definition": "..b.b.",
}


def test_the_sequence_is_the_papers():
    ids, roles, owners = token_tensors([LAYOUT], SPECIAL)
    assert ids[0].tolist() == [1, 10, 3, 11, 3, 12, 13, 2, 1, 20, 21, 1, 22, 1, 30, 1, 31, 1, 40, 2]
    assert owners[0].tolist() == [0] * 8 + [1] * 5 + [2] * 4 + [3] * 2 + [0]
    assert roles[0, 2:5].tolist() == [Role.OPEN, Role.TARGET, Role.CLOSE]
    assert len(LAYOUT) == 20


@pytest.mark.parametrize(
    "rules", ["".join(rules) for size in range(5) for rules in itertools.combinations("abcd", size)]
)
def test_the_mask_is_the_table(rules):
    mask = constraints.attention_mask(*token_tensors([LAYOUT], SPECIAL)[1:], rules, restarted=False)[0]
    for reader, row in TABLE.items():
        assert mask[SEGMENTS[reader], list(SEGMENTS.values())].tolist() == [cell not in rules for cell in row]
    assert mask[[0, 7, 19]].all()
    assert mask[:, [0, 7, 19]].all()


def test_restarted_glosses_count_on_from_the_context_and_are_blind_to_each_other():
    _, roles, owners = token_tensors([LAYOUT], SPECIAL)
    positions = constraints.restarted_positions(roles, owners)[0].tolist()
    assert positions == [*range(8), 8, 9, 10, 11, 12, 8, 9, 10, 11, 8, 9, 13]
    mask = constraints.attention_mask(roles, owners, "", restarted=True)[0]
    assert mask[9].nonzero()[:, 0].tolist() == [*range(13), 19]
    assert mask[3].all()


def test_relative_positions_of_a_worked_example():
    _, roles, owners = token_tensors([LAYOUT], SPECIAL)
    ahead = -constraints.relative_positions(roles, owners, torch.tensor([LAYOUT.anchors()]))[0]
    markers = [8, 13, 17]
    assert ahead[7, markers].tolist() == [1, 1, 1]  # From the end of the context, all start next.
    assert ahead[4, markers].tolist() == [1, 1, 4]  # From the end of the target, the candidates do.
    assert ahead[3, markers].tolist() == [2, 2, 5]
    assert ahead[6, markers].tolist() == [2, 2, 1]  # From the defined word, its own definition does.
    assert ahead[8, [9, 10, 11, 12, 13, 15, 17]].tolist() == [1, 2, 1, 4, 5, 7, 9]
    assert ahead[1, :8].tolist() == list(range(-1, 7))


@st.composite
def layouts(draw):
    ids = st.lists(st.integers(10, 99), max_size=9)
    length = draw(st.integers(1, 50))
    first = draw(st.integers(0, length - 1))
    glosses = [Gloss(column, *pair) for column, pair in enumerate(draw(st.lists(st.tuples(ids, ids), max_size=9)))]
    words = draw(st.lists(st.integers(0, length - 1).filter(lambda word: word != first), max_size=3))
    others = tuple(ContextDefinition((word, word + 1), draw(ids)) for word in words)
    return Layout(range(100, 100 + length), (0, length), (first, first + 1), tuple(glosses), others)


@given(layouts(), layouts())
def test_padding_changes_nothing_and_distances_are_antisymmetric_and_within_the_length(layout, other):
    def built(batch):
        _, roles, owners = token_tensors(batch, SPECIAL)
        anchors = torch.nn.utils.rnn.pad_sequence(
            [torch.tensor(layout.anchors()) for layout in batch], batch_first=True
        )
        return (
            constraints.relative_positions(roles, owners, anchors)[0, :size, :size],
            constraints.restarted_positions(roles, owners)[0, :size],
            constraints.attention_mask(roles, owners, "abcd", False)[0, :size].nonzero(),
        )

    size = len(layout)
    alone = built([layout])
    torch.testing.assert_close(built([layout, other]), alone)
    assert torch.equal(alone[0], -alone[0].T)
    assert alone[0].abs().max() < size


@given(layouts(), st.integers(65, 120))
def test_fitting_keeps_the_target_and_every_definition(layout, max_length):
    groups = fit(layout, max_length)
    assert all(len(group) <= max_length for group in groups)
    assert all(group.window[0] <= layout.target[0] < group.window[1] for group in groups)
    assert sorted(gloss[:2] for group in groups for gloss in group.glosses) == [gloss[:2] for gloss in layout.glosses]
    assert len(layout) > max_length or groups == [layout]
