"""What spaCy loads of hf_wsd: the component's factory, and the attributes that it sets.

spaCy imports this for every pipeline that anyone makes. It stands outside the package because importing that imports
transformers, which takes seconds.
"""

import functools
from typing import Any

from spacy.language import Language
from spacy.tokens import Span, Token

_DEFAULTS = {
    "model": None,
    "inventory": None,
    "with_wordnet": False,
    "glosses": None,
    "top_k": None,
    "device": None,
    "precision": "auto",
}


@Language.factory("hf_wsd", default_config=_DEFAULTS, assigns=["doc.spans", "token._.sense", "token._.wsd"])
def make_component(
    nlp: Language,
    name: str,
    model: str | None,
    inventory: str | None,
    with_wordnet: bool,
    glosses: str | None,
    top_k: int | None,
    device: int | str | None,
    precision: str,
) -> Any:
    """The settings are those of `hf-wsd tag`."""
    from hf_wsd.inference.loading import load_inventory, load_pipeline
    from hf_wsd.spacy_component import SenseTagger

    load = functools.partial(
        load_pipeline, model, load_inventory(inventory, with_wordnet, glosses), precision=precision
    )
    return SenseTagger(load(device=device), top_k, functools.partial(load, device="cpu"))


def _key(token: Token) -> Any:
    """spaCy's own form of key, whose offset it moves when it joins or cuts documents."""
    return "._.", "wsd", token.idx, None


def _set_result(token: Token, result: dict[str, Any] | None) -> None:
    token.doc.user_data[_key(token)] = result and result | {"token_start": token.idx}


def _token_result(token: Token) -> dict[str, Any] | None:
    """Return the result with its offsets in the document that the token is in now."""
    if (stored := token.doc.user_data.get(_key(token))) is None:
        return None
    result = dict(stored)
    shift = token.idx - result.pop("token_start", token.idx)
    return result | {"start": result["start"] + shift, "end": result["end"] + shift}


def _span_result(span: Span) -> dict[str, Any] | None:
    result = span[0]._.wsd if len(span) else None
    return result if result and (result["start"], result["end"]) == (span.start_char, span.end_char) else None


def _sense(owner: Token | Span) -> str | None:
    return owner._.wsd and owner._.wsd["sense"]


Token.set_extension("wsd", getter=_token_result, setter=_set_result, force=True)
Span.set_extension("wsd", getter=_span_result, force=True)
Token.set_extension("sense", getter=_sense, force=True)
Span.set_extension("sense", getter=_sense, force=True)
