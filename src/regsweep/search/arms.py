"""An arm is one side of a comparison: a space to search, and the values that it holds fixed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..config import OFF, Config
from ..config.space import Dimension, Range, Space
from .points import grid_values

REGULARISED, BASELINE = "regularised", "baseline"


@dataclass(frozen=True)
class Arm:
    """A space, and a budget for it.

    Attributes:
        refit: Its fresh seeds train on the validation rows too.
    """

    name: str
    space: Space
    fixed: dict[str, Any]
    n_trials: int
    refit: bool = False


def make_arm(name: str, space: Space, fixed: dict[str, Any], n_trials: int, sampler: str) -> Arm:
    """Returns an arm with no more trials than it has settings to try."""
    if sampler == "grid" or not space.dimensions:
        n_trials = min(n_trials, math.prod(len(grid_values(*item)) for item in space.dimensions.items()))
    return Arm(name, space, fixed, n_trials)


def sweep_arms(config: Config) -> list[Arm]:
    """Returns the regularised arm and, unless it has no trials, the baseline."""
    search = config.search
    arms = [
        make_arm(REGULARISED, config.space, {}, search.trials, search.sampler),
        make_arm(BASELINE, *without_regularisers(config.space), search.baseline_trials, search.sampler),
    ]
    return [arm for arm in arms if arm.n_trials]


def without_regularisers(space: Space) -> tuple[Space, dict[str, Any]]:
    """Returns the space of every other key, and the values that switch the regularisers off."""
    held = {key: dimension.baseline for key, dimension in space.dimensions.items() if dimension.baseline is not None}
    rest = {key: _for_baseline(dimension) for key, dimension in space.without(["reg", *held]).dimensions.items()}
    return Space(dimensions=rest, recipes=space.recipes), OFF | held


def _for_baseline(dimension: Dimension) -> Dimension:
    if isinstance(dimension, Range) and dimension.baseline_low is not None:
        return dimension.model_copy(update={"low": dimension.baseline_low})
    return dimension


def number_trial(arms: Sequence[Arm], arm: Arm, index: int) -> int:
    """Numbers trials by taking one from each arm in turn, so that extending all arms renumbers none."""
    before = arms[: [other.name for other in arms].index(arm.name)]
    return sum(min(other.n_trials, index) for other in arms) + sum(other.n_trials > index for other in before)
