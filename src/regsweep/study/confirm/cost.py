"""How much training the stages after confirmation usually take, for the plan."""

from ...config import Config
from .effects.switches import find_switches

# For each regulariser: the runs that pick a rate or a strength, and the settings that are
# confirmed, of which there is more than one since a change has the others measured again.
_SCREENS = 3
_CONFIRMED = 1.8


def measures_effects(config: Config) -> bool:
    has_search = config.search.trials + config.search.baseline_trials > 1
    return config.confirm.effects and config.confirm.seeds > 0 and has_search


def count_effect_epochs(config: Config) -> float:
    """Returns the epochs, summed over runs, that measuring the effects should take."""
    if not measures_effects(config):
        return 0
    n_runs = _SCREENS + _CONFIRMED * config.confirm.seeds
    return len(find_switches(config)) * n_runs * config.train.epochs
