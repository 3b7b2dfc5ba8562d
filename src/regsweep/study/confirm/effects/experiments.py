"""Takes a regulariser out of a setting, or puts one in, and gives each side a fair chance."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import stdev

from ....config import Config
from ....config.catalogue import LIMITS
from ....config.space import Choices
from ....results.runs import Run
from ....scoring.objective import Objective
from ..finalists import Finalist
from ..gains import Gain, measure_gain
from .switches import Params, Switch
from .variants import Variants

_RATE_KEYS = ("train.lr_multiplier", "train.base_lr")
_RATE_FACTORS = (0.3, 3)
_RATE_FACTORS_AFTER_DIVERGING = (0.3, 0.1, 0.03)


@dataclass(frozen=True)
class Experiment:
    """Two settings on the same seeds. They differ in one regulariser, and perhaps in the rate."""

    switch: Switch
    with_it: Finalist
    without_it: Finalist

    @property
    def is_complete(self) -> bool:
        """False if either side diverged or failed on any seed."""
        return self.with_it.is_qualified and self.without_it.is_qualified

    def gain(self, objective: Objective) -> Gain:
        return measure_gain(self.with_it, self.without_it, objective)


def try_removing(
    switches: Sequence[Switch], centre: Finalist, variants: Variants
) -> list[Experiment]:
    """Takes each regulariser out in turn, and changes nothing else."""
    others = variants.confirm([switch.remove_from(centre.params) for switch in switches])
    pairs = zip(switches, others, strict=True)
    return [Experiment(switch, centre, other) for switch, other in pairs]


def retune_rates(
    experiments: Sequence[Experiment], variants: Variants, config: Config, objective: Objective
) -> list[Experiment]:
    """Lets the side without the regulariser take another rate, if that validates better."""
    sides = [experiment.without_it for experiment in experiments]
    options = [_at_other_rates(side, config) for side in sides]
    screens = _screen_options(options, variants)
    picks = []
    for side, runs in zip(sides, screens, strict=True):
        picks.append(_pick(runs, variants, _noise_of(side)) if runs else side.params)
    retuned = []
    for experiment, other in zip(experiments, variants.confirm(picks), strict=True):
        qualified = [side for side in (experiment.without_it, other) if side.is_qualified]
        best = min(qualified, key=lambda side: objective.loss(side.validation), default=other)
        retuned.append(Experiment(experiment.switch, experiment.with_it, best))
    return retuned


def _screen_options(options: Sequence[Sequence[Params]], variants: Variants) -> list[list[Run]]:
    """Screens several lists of settings together. A list that leaves no choice gets no runs."""
    open_options = [settings if len(settings) > 1 else [] for settings in options]
    variants.screen([params for settings in open_options for params in settings])
    return [variants.screen(settings) for settings in open_options]


def _pick(runs: Sequence[Run], variants: Variants, head_start: float) -> Params:
    """Returns the best run's settings, or the first's unless that is beaten by its head start."""
    best = min(runs, key=variants.loss)
    is_beaten = variants.loss(best) < variants.loss(runs[0]) - head_start
    return best.params if is_beaten else runs[0].params


def _noise_of(finalist: Finalist) -> float:
    return stdev(finalist.scores) if finalist.is_qualified else 0


def _at_other_rates(side: Finalist, config: Config) -> list[Params]:
    """Returns the side's settings, and the same at the nearby rates that the space allows."""
    params = side.params
    key = next((key for key in _RATE_KEYS if key in config.space.dimensions), None)
    if key is None or key not in params:
        return [params]
    dimension = config.space.dimensions[key]
    rates = [params[key]]
    for factor in _RATE_FACTORS if side.is_qualified else _RATE_FACTORS_AFTER_DIVERGING:
        rate = float(f"{params[key] * factor:.4g}")
        if isinstance(dimension, Choices):
            rates.append(_nearest(rate, dimension.choices))
        else:
            rates.append(min(max(rate, dimension.baseline_low or dimension.low), dimension.high))
    return [params | {key: rate} for rate in dict.fromkeys(rates)]


def _nearest(rate: float, choices: Sequence[float]) -> float:
    return min(choices, key=lambda choice: max(choice / rate, rate / choice))


def pick_strengths(
    candidates: Mapping[Switch, Sequence[Params]], centre: Finalist, variants: Variants
) -> dict[Switch, Params]:
    """Returns the centre's settings with each regulariser added at its most promising strength.

    That is its first candidate, unless another beats it by more than the noise between seeds.
    """
    options = []
    for switch, strengths in candidates.items():
        settings = [switch.set_in(centre.params, values) for values in strengths]
        options.append(list({repr(params): params for params in settings}.values()))
    picks = {}
    screens = _screen_options(options, variants)
    for switch, settings, runs in zip(candidates, options, screens, strict=True):
        if runs:
            picks[switch] = _pick(_acting(switch, runs), variants, _noise_of(centre))
        else:
            picks[switch] = settings[0]
    return picks


def _acting(switch: Switch, runs: list[Run]) -> list[Run]:
    """A limit that is never reached shows nothing, so one that is reached goes first."""
    if switch.key not in LIMITS:
        return runs
    return [run for run in runs if switch.key in run.bound] or runs
