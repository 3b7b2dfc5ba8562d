"""Holds the dropout paper's learning-rate rule against the trials."""

from collections.abc import Callable, Sequence
from typing import Literal

from ..config import Config, Setting
from ..results.runs import BASELINE, REGULARISED, Run, rank_key
from ..results.study import Rule
from ..scoring.objective import Objective

BAND = (10, 100)
HIGH_MOMENTUM = 0.95
_FEWEST_RATES = 3  # a rate counts as tuned once this many have been tried to the end


def _uses_sgd(setting: Setting) -> bool:
    return setting.train.optimizer == "sgd"


def is_under_rule(setting: Setting) -> bool:
    """The rule speaks of SGD with Bernoulli dropout in its original scaling."""
    dropout = setting.reg.dropout
    return (
        _uses_sgd(setting)
        and dropout.is_on
        and (dropout.scaling, dropout.noise) == ("original", "bernoulli")
    )


def recipe_of(setting: Setting) -> Literal["high rate", "high momentum"] | None:
    train = setting.train
    if not is_under_rule(setting) or setting.reg.max_norm is None or train.lr_multiplier > BAND[1]:
        return None
    if train.lr_multiplier >= BAND[0]:
        return "high rate"
    return "high momentum" if train.momentum >= HIGH_MOMENTUM else None


def judge_rule(trials: Sequence[Run], winner: Run, config: Config, objective: Objective) -> Rule:
    ended = [trial for trial in trials if trial.state in ("complete", "diverged")]
    ranked = sorted(ended, key=lambda run: rank_key(run, objective))
    settings = {trial.name: config.with_values(trial.params) for trial in ranked}

    def tried(arm: str, fits: Callable[[Setting], bool]) -> list[Run]:
        return [trial for trial in ranked if trial.arm == arm and fits(settings[trial.name])]

    def best(arm: str, fits: Callable[[Setting], bool]) -> Run | None:
        return next((trial for trial in tried(arm, fits) if trial.value is not None), None)

    high_rate = best(REGULARISED, lambda setting: recipe_of(setting) == "high rate")
    high_momentum = best(REGULARISED, lambda setting: recipe_of(setting) == "high momentum")
    either = best(REGULARISED, lambda setting: recipe_of(setting) is not None)
    sides = (REGULARISED, is_under_rule), (BASELINE, _uses_sgd)
    dropout_lr, baseline_lr = (
        settings[trial.name].train.lr if (trial := best(*side)) else None for side in sides
    )
    ratio = dropout_lr / baseline_lr if dropout_lr and baseline_lr else None
    is_tuned = all(
        len({settings[trial.name].train.lr for trial in tried(*side)}) >= _FEWEST_RATES
        for side in sides
    )
    return Rule(
        best_multiplier=settings[winner.name].train.lr_multiplier,
        high_rate=high_rate.value if high_rate else None,
        high_momentum=high_momentum.value if high_momentum else None,
        better_recipe=recipe_of(settings[either.name]) if either else None,
        winner_recipe=recipe_of(settings[winner.name]),
        dropout_lr=dropout_lr,
        baseline_lr=baseline_lr,
        measured_multiplier=ratio,
        held=BAND[0] <= ratio <= BAND[1] if ratio and is_tuned else None,
    )
