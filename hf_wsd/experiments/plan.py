"""Reading an experiment's file: a training recipe, the arms that vary it, and the claims to test."""

import dataclasses
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import WSDError, suggestion
from ..files import StrPath
from ..recipes import EXPERIMENTS, RECIPES, names_in, recipe_file
from ..training.recipe import Recipe, load_recipe, read_settings

BASELINES = ("random", "synset-classifier")


class Claim(NamedTuple):
    """That `arm` beats `against`, by `gain` points of F1 where the paper gives a figure."""

    arm: str
    against: str
    gain: float | None = None


class Run(NamedTuple):
    arm: str
    k: int | None
    seed: int


@dataclass
class Plan:
    """An experiment. `docs/experiments.md` explains the fields."""

    recipe: str
    output_dir: str
    arms: dict[str, dict[str, Any]]
    settings: dict[str, Any] = field(default_factory=dict)
    seeds: list[int] = field(default_factory=lambda: [0])
    long_tail: list[int] = field(default_factory=list)
    baselines: list[str] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    feature_correlation: bool = False

    def runs(self) -> Iterator[Run]:
        """One seed of everything comes first, so that a stopped experiment already has a whole table."""
        for seed in self.seeds:
            for k in self.long_tail or [None]:  # type: ignore[list-item]
                yield from (Run(arm, k, seed) for arm in (*self.arms, *self.baselines))

    def folder(self, run: Run) -> Path:
        return Path(self.output_dir, run.arm if run.k is None else f"{run.arm}-k{run.k}", f"seed-{run.seed}")

    def recipe_of(self, run: Run) -> Recipe:
        values = self.settings | self.arms.get(run.arm, {}) | {"seed": run.seed, "output_dir": str(self.folder(run))}
        values |= {} if run.k is None else {"long_tail": run.k}
        as_typed = {name: raw if raw and isinstance(raw, str) else json.dumps(raw) for name, raw in values.items()}
        return load_recipe(self.recipe, as_typed)


_TYPES = {field.name: field.type for field in dataclasses.fields(Plan)}


def load_plan(path: StrPath, overrides: Mapping[str, str] | None = None) -> Plan:
    """Read and check an experiment. An override that names none of its fields goes to every arm's recipe."""
    path, overrides = recipe_file(path, EXPERIMENTS), dict(overrides or {})
    plan_overrides = {name: overrides.pop(name) for name in list(overrides) if name in _TYPES}
    values = read_settings(path, plan_overrides, _TYPES)
    for name in ("recipe", "output_dir", "arms"):
        if not values.get(name):
            raise WSDError(f"{path}: an experiment needs `{name}`.")
    plan = Plan(**values)
    if "recipe" not in plan_overrides and plan.recipe not in names_in(RECIPES):
        plan.recipe = str(Path(path).parent / plan.recipe)
    plan.settings = plan.settings | overrides
    plan.arms = {str(arm): settings or {} for arm, settings in plan.arms.items()}
    for arm, settings in plan.arms.items():
        if not (re.fullmatch(r"\w[\w-]*", arm) and isinstance(settings, dict)) or arm in BASELINES:
            raise WSDError(
                f"{path}: write each arm as `no-head: {{use_head: false}}`, with a name of its own: {arm!r}."
            )
    if any("seed" in settings for settings in (plan.settings, *plan.arms.values())):
        raise WSDError(f"{path}: an experiment sets each run's seed. Use `seeds`, as in [0, 1, 2].")
    for name, numbers in (("seeds", plan.seeds), ("long_tail", plan.long_tail or [1])):
        if not numbers or any(type(number) is not int or number < 0 or numbers.count(number) > 1 for number in numbers):
            raise WSDError(f"{path}: {name} must be a list of different whole numbers, as in [1, 3, 5].")
    try:
        plan.claims = [Claim(**claim) for claim in plan.claims]  # type: ignore[arg-type]
        plan.claims = [claim._replace(gain=claim.gain and float(claim.gain)) for claim in plan.claims]
    except (TypeError, ValueError):
        raise WSDError(f"{path}: write each claim as `{{arm: whole, against: no-head, gain: 3.4}}`.") from None
    compared = [name for claim in plan.claims for name in claim[:2]]
    for kind, names, known in (
        ("baseline", plan.baselines, BASELINES),
        ("arm", compared, (*plan.arms, *plan.baselines)),
    ):
        for name in (name for name in names if name not in known):
            raise WSDError(f"{path}: there is no {kind} {name!r}.{suggestion(str(name), known)}")
    for run in plan.runs():
        plan.recipe_of(run)  # A mistake in the last arm shows now, not hours later.
    return plan
