"""HTML templates and Markdown in which users' text stays text."""

import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

# What HTML may not hold, or UTF-8 cannot.
_UNSHOWABLE = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ud800-\udfff]")


def markdown_text(value: object) -> str:
    """Keep a name from acting as Markdown or HTML."""
    return re.sub(
        r"[^\w ,./=-]|\b_+|_+\b", lambda marks: f"&#{ord(marks[0][0])};" * len(marks[0]), " ".join(str(value).split())
    )


@cache
def html_template(package: str, name: str) -> Template:
    """Return a template from a package's `templates` folder."""

    def showable(value: Any) -> Any:
        return _UNSHOWABLE.sub("\ufffd", str(value))

    settings: dict[str, Any] = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    return Environment(loader=PackageLoader(package), autoescape=True, finalize=showable, **settings).get_template(name)
