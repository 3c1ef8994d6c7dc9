"""The one exception that means "the input is wrong", as opposed to a fault in the package."""

import difflib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager


class WSDError(ValueError):
    """Bad input. The message names the file and line, or the record and target, and stands alone."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """Return `" Did you mean 'x'?"` if `name` looks like a misspelling of one of `known`."""
    close = difflib.get_close_matches(name.lower(), list(known), n=1, cutoff=0.75)
    return f" Did you mean {close[0]!r}?" if close else ""


def refuse_unknown(names: Iterable[str], known: Collection[str], owner: str, kind: str = "argument") -> None:
    """Name the first of `names` that is not `known`. Its value is never shown, since it may be a secret."""
    for name in names:
        if name not in known:
            hint = " Did you mean 'token'?" if "token" in name and "token" in known else suggestion(name, known)
            raise WSDError(f"{owner} has no {kind} {name!r}.{hint}")


@contextmanager
def loading(what: str, name: object) -> Iterator[None]:
    """Turn the many ways in which loading from the Hub or a folder fails into one message."""
    try:
        yield
    except WSDError:
        raise
    except Exception as error:  # The Hub client, its HTTP library and safetensors each have their own.
        reason = str(error).strip().split("\n")[0]
        raise WSDError(
            f"Cannot load the {what} {str(name)!r}. Check its name and the network, or give a local folder. ({reason})"
        ) from error
