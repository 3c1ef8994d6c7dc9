"""Letting the Auto classes load a saved folder in a program that has not imported this package.

The folder names a module that only imports the installed package. It holds no copy of the code.
"""

from pathlib import Path
from typing import Any

from .files import StrPath

_MODULE = "hf_wsd_classes"
_SOURCE = """# Loading this model needs the hf_wsd package.
from hf_wsd import DisentangledBiEncoderConfig, DisentangledBiEncoderForWSD, DisentangledBiEncoderProcessor
from hf_wsd import PconanConfig, PconanForWSD, PconanProcessor
"""


def auto_map(**classes: str) -> dict[str, str]:
    return {auto_class: f"{_MODULE}.{name}" for auto_class, name in classes.items()}


def save_module(folder: StrPath) -> None:
    Path(folder, f"{_MODULE}.py").write_text(_SOURCE, encoding="utf-8")


class InstalledCode:
    @classmethod
    def register_for_auto_class(cls, auto_class: Any = None) -> None:
        """Do nothing. The stock method would have later saves copy this package's source files."""
