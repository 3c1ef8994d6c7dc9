"""Letters in the shapes that typesetting gives them, which tokenizers do not know as the same letters."""

import re
import unicodedata
from collections.abc import Sequence

# Ligatures, the long s, full-width and mathematical letters, a Latin letter with a separate accent, the soft hyphen.
_SHAPED = re.compile(
    "[\ufb00-\ufb06\u0132\u0133\u017f\uff21-\uff3a\uff41-\uff5a\U0001d400-\U0001d6a3\xad]|[A-Za-z][\u0300-\u036f]+"
)


def _plain(match: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", match[0]).replace("\xad", "")


def plain_letters(text: str) -> str:
    """Spell a text as it would be typed.

    >>> plain_letters("the \ufb02y"), plain_letters("\uff42ank")
    ('the fly', 'bank')
    """
    return text if text.isascii() else _SHAPED.sub(_plain, text)


def plain_offsets(text: str) -> Sequence[int]:
    """Return where each offset of a text, its end included, lies in `plain_letters(text)`."""
    if text.isascii():
        return range(len(text) + 1)
    offsets: list[int] = []
    shift = 0
    for match in _SHAPED.finditer(text):
        offsets += range(len(offsets) + shift, match.start() + shift + 1)
        shift += len(_plain(match)) - len(match[0])
        offsets += [match.end() + shift] * (len(match[0]) - 1)
    return [*offsets, *range(len(offsets) + shift, len(text) + shift + 1)]
