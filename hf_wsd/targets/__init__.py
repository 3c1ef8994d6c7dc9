"""Which words to tag, as which lemmas, and with which candidates."""

from .finder import TargetFinder
from .resolver import ResolvedTarget, TargetResolver

__all__ = ["ResolvedTarget", "TargetFinder", "TargetResolver"]
