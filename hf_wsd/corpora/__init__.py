"""Annotated text as `datasets.Dataset`."""

from .frequency import count_senses, long_tail
from .keys import read_keys
from .loading import hold_out_documents, load_corpus
from .records import Record, Target, parse_record

__all__ = [
    "Record",
    "Target",
    "count_senses",
    "hold_out_documents",
    "load_corpus",
    "long_tail",
    "parse_record",
    "read_keys",
]
