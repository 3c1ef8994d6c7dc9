"""Checking the settings of Pconan's processor."""

from collections.abc import Mapping
from typing import Any

from ...errors import WSDError
from .constraints import POSITIONS, RULES

_LOWEST = {"max_context_length": 1, "max_gloss_length": 1, "max_rounds": 1, "max_training_candidates": 2}
_LOWEST |= {"max_example_length": 0, "max_context_definitions": 0}


def check_settings(settings: Mapping[str, Any], max_length: int, backbone_positions: int) -> None:
    positions, rules, dropout = settings["positions"], settings["mask_rules"], settings["context_definition_dropout"]
    if positions not in POSITIONS:
        raise WSDError(f"positions is {positions!r}. Use one of: {', '.join(POSITIONS)}.")
    if not isinstance(rules, str) or not set(rules) <= set(RULES):
        raise WSDError(f"mask_rules is {rules!r}. Give letters from 'abcd', or '' for no rule.")
    for name, least in _LOWEST.items():
        if settings[name] is not None and settings[name] < least:
            raise WSDError(f"{name} must be {least} or more, not {settings[name]}.")
    if not 0 <= dropout <= 1:
        raise WSDError(f"context_definition_dropout must be from 0 to 1, not {dropout}.")
    one_candidate = settings["max_context_length"] + settings["max_gloss_length"] + 6
    if one_candidate > max_length:
        raise WSDError(
            f"max_length is {max_length}, and max_context_length with max_gloss_length needs {one_candidate}."
        )
    needed = {"restarted": one_candidate + 1 + settings["max_example_length"], "sequential": max_length}.get(
        positions, 0
    )
    if needed > backbone_positions:
        raise WSDError(f"These lengths need {needed} {positions} positions, and the backbone has {backbone_positions}.")
