"""Asks Optuna for a round of trials. With `journal`, Optuna's one home.

Each round gets a new study, told the earlier results, and a newly seeded sampler. So a round
depends on those results alone, and a resumed search needs no sampler state.
"""

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from statistics import NormalDist

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution
from optuna.trial import TrialState, create_trial

from ...config.space import Choices, Dimension, Space
from .points import Point, grid_point, recipe_points

# The sampler sees the best trials and an even sample of the rest, so its cost stays flat.
_N_BEST = 32
_N_OTHERS = 96
_N_STARTUP_TRIALS = 6


def propose(
    space: Space,
    sampler: str,
    seed: int,
    indices: range,
    ranked: Sequence[Point],
    pending: Sequence[Point],
) -> list[Point]:
    """Returns the points of some trials. Asking for more changes none of the earlier ones.

    Args:
        ranked: The settled trials, best first. Only ranks are told, which puts pruned and diverged
            trials on one scale with the rest, so that no wild score misleads the sampler.
        pending: Trials still training, which the sampler keeps away from.
    """
    if sampler == "grid":
        return [grid_point(space, index) for index in indices]
    distributions = {key: _distribution(dimension) for key, dimension in space.dimensions.items()}
    stride = math.ceil(max(1, len(ranked) - _N_BEST) / _N_OTHERS)
    told = [*ranked[:_N_BEST], *ranked[_N_BEST::stride]]
    with quiet_optuna():
        study = optuna.create_study(sampler=_make_sampler(sampler, seed))
        for rank, point in enumerate(told):
            value = NormalDist().inv_cdf((rank + 0.5) / len(told))
            study.add_trial(create_trial(params=point, distributions=distributions, value=value))
        for point in pending:
            study.add_trial(
                create_trial(params=point, distributions=distributions, state=TrialState.RUNNING)
            )
        for point in recipe_points(space)[indices.start : indices.stop]:
            study.enqueue_trial(point)
        return [study.ask(distributions).params for _ in indices]


def _distribution(dimension: Dimension) -> BaseDistribution:
    if isinstance(dimension, Choices):
        return CategoricalDistribution(range(len(dimension.choices)))
    return FloatDistribution(0, 1)


def _make_sampler(name: str, seed: int) -> optuna.samplers.BaseSampler:
    if name == "random":
        return optuna.samplers.RandomSampler(seed=seed)
    sampler = optuna.samplers.GPSampler if name == "gp" else optuna.samplers.TPESampler
    return sampler(seed=seed, n_startup_trials=_N_STARTUP_TRIALS)


@contextmanager
def quiet_optuna() -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings(
            action="ignore", category=optuna.exceptions.ExperimentalWarning
        ):
            yield
    finally:
        optuna.logging.set_verbosity(verbosity)
