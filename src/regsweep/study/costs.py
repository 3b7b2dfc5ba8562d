"""How much training a study's stages should take, counted in whole runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..config import Config
from ..config.schema import SearchConfig
from .confirm.cost import count_effect_epochs
from .search.arms import Arm
from .search.points import count_recipes

_LEEWAY_PASSES = 0.2  # about this share of the trials passes a rung by the leeway alone
_FEWEST_SEEDS = 2  # one shows no spread


@dataclass(frozen=True)
class ConfirmationSize:
    n_finalists: int
    n_seeds: int

    def count_runs(self, arms: Sequence[Arm]) -> int:
        n_finalists = [1 if arm.refit else min(self.n_finalists, arm.n_trials) for arm in arms]
        return sum(n_finalists) * self.n_seeds


def shrinking_confirmations(config: Config) -> Iterator[ConfirmationSize]:
    """Yields the configured size, and then ever smaller ones. The verdict needs seeds most."""
    settings = config.confirm
    for n_finalists in range(settings.finalists, 0, -1):
        yield ConfirmationSize(n_finalists, settings.seeds)
    for n_seeds in range(settings.seeds - 1, _FEWEST_SEEDS - 1, -1):
        yield ConfirmationSize(1, n_seeds)


def expected_share(search: SearchConfig) -> float:
    """Returns the share of its epochs that a trial should train before it is pruned or ends."""
    rungs = sorted(search.rungs) if search.pruner == "halving" else []
    passing = min(1, search.keep + _LEEWAY_PASSES * search.leeway)
    edges = [0, *rungs, 1]
    return sum(
        (edges[index + 1] - edges[index]) * passing**index for index in range(len(edges) - 1)
    )


def count_unpruned(config: Config, arm: Arm) -> int:
    """Returns how many of an arm's first trials run to the end whatever they score."""
    n_recipes = count_recipes(arm.space, config.search.sampler)
    if config.capabilities.pauses:
        return max(1, n_recipes)
    return max(2 * config.search.round_size, n_recipes)  # no rung holds a trial before those end


def count_search_runs(config: Config, arms: Sequence[Arm]) -> float:
    n_runs = 0.0
    for arm in arms:
        n_whole = min(arm.n_trials, count_unpruned(config, arm))
        n_runs += n_whole + (arm.n_trials - n_whole) * expected_share(config.search)
    return n_runs


def count_refits(config: Config) -> int:
    return 1 if config.export.kind == "refit" else 0


def count_effect_runs(config: Config, command: str) -> float:
    if command != "sweep":
        return 0
    return count_effect_epochs(config) / config.train.epochs
