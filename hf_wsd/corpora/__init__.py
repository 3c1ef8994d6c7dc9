"""Annotated text as `datasets.Dataset`."""

from .keys import read_keys
from .loading import hold_out_documents, load_corpus
from .records import Record, Target, parse_record

__all__ = ["Record", "Target", "hold_out_documents", "load_corpus", "parse_record", "read_keys"]
