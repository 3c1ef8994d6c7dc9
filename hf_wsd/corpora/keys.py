"""Key files: on each line an instance id and one or more senses."""

from ..errors import WSDError
from ..files import StrPath, read_lines


def read_keys(path: StrPath, allow_unanswered: bool = False) -> dict[str, list[str]]:
    """Return each id's senses. Lines that repeat an id add to it, as in the benchmarks' own scorer.

    Args:
        allow_unanswered: Accept an id with no sense, which a system may write and a gold file may not.
    """
    keys: dict[str, list[str]] = {}
    for number, line in enumerate(read_lines(path), 1):
        fields = line.split()
        if not fields:
            continue
        target_id, *senses = fields
        if not senses and (not allow_unanswered or "%" in target_id):
            raise WSDError(
                f"{path}, line {number}: expected an id and its senses with spaces between them, "
                f"not {line.strip()[:80]!r}."
            )
        keys[target_id] = list(dict.fromkeys([*keys.get(target_id, ()), *senses]))
    return keys
