"""An arm is one side of a comparison: a space to search, and the values that it holds fixed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...config import Config
from ...config.baseline import without_regularisers
from ...config.space import Space
from ...results.runs import BASELINE, CURRENT, REGULARISED
from .points import grid_values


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
        n_trials = min(
            n_trials, math.prod(len(grid_values(*item)) for item in space.dimensions.items())
        )
    return Arm(name, space, fixed, n_trials)


def sweep_arms(config: Config, as_written: dict[str, Any] | None = None) -> list[Arm]:
    """Returns the regularised arm and, unless it has no trials, the baseline.

    Args:
        as_written: The settings of the user's model as its author wrote it, for a first arm.
    """
    search = config.search
    baseline_space, off = without_regularisers(config.space)
    if config.reg.dropout.layers:
        off["reg.dropout.layers"] = {}
    arms = [
        make_arm(REGULARISED, config.space, {}, search.trials, search.sampler),
        make_arm(BASELINE, baseline_space, off, search.baseline_trials, search.sampler),
    ]
    if as_written is not None:
        arms.insert(0, Arm(CURRENT, Space(dimensions={}), as_written, n_trials=1))
    return [arm for arm in arms if arm.n_trials]


def number_trial(arms: Sequence[Arm], arm: Arm, index: int) -> int:
    """Numbers trials by taking one from each arm in turn, so that extending renumbers none."""
    before = arms[: [other.name for other in arms].index(arm.name)]
    return sum(min(other.n_trials, index) for other in arms) + sum(
        other.n_trials > index for other in before
    )
