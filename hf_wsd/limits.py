"""The largest inputs that are taken. Each is far above real use, and is checked as the input is read."""

from .errors import WSDError

#: Characters in one record: a very long novel has three million.
MAX_TEXT = 5_000_000
#: Senses of one target. WordNet's most is 75.
MAX_CANDIDATES = 1_000
#: Characters in a definition or an example. WordNet's longest has about 500.
MAX_DEFINITION = 10_000
#: Characters in a glossary's term.
MAX_TERM = 200


def check_limit(what: str, size: int, limit: int, unit: str = "characters", advice: str = "") -> None:
    if size > limit:
        raise WSDError(f"{what} has {size:,} {unit}, and the limit is {limit:,}.{advice and ' ' + advice}")
