"""What each token of a Pconan sequence is."""

from enum import IntEnum


class Role(IntEnum):
    """Saved models hold a vector for each number. A `<def>` has the role of the segment that it opens."""

    PADDING = 0
    SPECIAL = 1  # [CLS] and [SEP]
    CONTEXT = 2
    OPEN = 3  # <d>
    TARGET = 4
    CLOSE = 5  # </d>
    DEFINITION = 6
    EXAMPLE = 7
    CONTEXT_DEFINITION = 8
