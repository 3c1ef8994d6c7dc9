"""What senses exist."""

from .pos import PARTS_OF_SPEECH, normalize_pos
from .sense import Sense, normalize_lemma
from .sense_inventory import SenseInventory

__all__ = ["PARTS_OF_SPEECH", "Sense", "SenseInventory", "normalize_lemma", "normalize_pos"]
