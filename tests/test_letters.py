import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_wsd.letters import plain_letters, plain_offsets


@pytest.mark.parametrize(
    "shaped", ["The \ufb02y landed on the \ufb01le.", "The \uff46ly lan\xadded on the \U0001d41file."]
)
def test_typeset_letters_get_the_scores_of_plain_ones_at_their_own_offsets(either_wsd, shaped):
    found, plain = either_wsd(shaped), either_wsd("The fly landed on the file.")
    assert [(result["sense"], result["score"]) for result in found] == [
        (result["sense"], result["score"]) for result in plain
    ]
    assert [plain_letters(shaped[result["start"] : result["end"]]) for result in found] == ["fly", "landed", "file"]


@given(st.lists(st.sampled_from(["a", " ", "é", "e\u0301", "\ufb03", "\xad", "\uff41", "中"])))
def test_offsets_lead_to_the_same_letters(pieces):
    text, offsets = "".join(pieces), plain_offsets("".join(pieces))
    assert len(offsets) == len(text) + 1
    for count in range(len(pieces) + 1):
        start = "".join(pieces[:count])
        assert plain_letters(text)[: offsets[len(start)]] == plain_letters(start)
