"""Finding a corpus among nltk's data, and fetching it if it is not there."""

import contextlib
import io
from typing import Any

from ..errors import WSDError


def find_nltk_corpus(name: str) -> Any:
    """Return nltk's `PathPointer` to the folder of the corpus `name`, zipped or not."""
    import nltk  # Takes a second to import, and tagging never needs it.

    def find() -> Any:
        for resource in (f"corpora/{name}/", f"corpora/{name}.zip/{name}/"):
            with contextlib.suppress(LookupError):
                return nltk.data.find(resource)
        return None

    root = find()
    if root is None:
        nltk.download(name, quiet=True, print_error_to=io.StringIO())
        root = find()
    if root is None:
        raise WSDError(
            f"nltk's corpus {name!r} is not installed, and downloading it failed. Run "
            f"`python -m nltk.downloader {name}` on a machine with internet access, then set NLTK_DATA to "
            f"the folder that holds corpora/{name}.zip. nltk ignores files that other users can write to."
        )
    return root
