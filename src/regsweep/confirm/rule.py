"""Holds the dropout paper's learning-rate rule against the trials."""

from collections.abc import Callable, Sequence
from typing import Literal

from ..config import Config, Setting
from ..records import Objective, Run, rank_key
from ..results.study import Rule
from ..search.arms import BASELINE, REGULARISED

BAND = (10, 100)
HIGH_MOMENTUM = 0.95


def is_under_rule(setting: Setting) -> bool:
    """The rule speaks of SGD with Bernoulli dropout in its original scaling."""
    dropout = setting.reg.dropout
    return (
        setting.train.optimizer == "sgd"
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
    ranked = sorted((trial for trial in trials if trial.state == "complete"), key=lambda run: rank_key(run, objective))
    settings = {trial.name: config.with_values(trial.params) for trial in ranked}

    def best(arm: str, fits: Callable[[Setting], bool]) -> Run | None:
        return next((trial for trial in ranked if trial.arm == arm and fits(settings[trial.name])), None)

    high_rate = best(REGULARISED, lambda setting: recipe_of(setting) == "high rate")
    high_momentum = best(REGULARISED, lambda setting: recipe_of(setting) == "high momentum")
    either = best(REGULARISED, lambda setting: recipe_of(setting) is not None)
    dropout_lr, baseline_lr = (
        settings[trial.name].train.lr if trial else None
        for trial in (best(REGULARISED, is_under_rule), best(BASELINE, lambda s: s.train.optimizer == "sgd"))
    )
    # Only rates that were tuned on both sides say anything about the rule.
    is_tuned = not {"train.lr_multiplier", "train.base_lr"}.isdisjoint(config.space.dimensions)
    ratio = dropout_lr / baseline_lr if dropout_lr and baseline_lr and is_tuned else None
    return Rule(
        best_multiplier=settings[winner.name].train.lr_multiplier,
        high_rate=high_rate.value if high_rate else None,
        high_momentum=high_momentum.value if high_momentum else None,
        better_recipe=recipe_of(settings[either.name]) if either else None,
        winner_recipe=recipe_of(settings[winner.name]),
        dropout_lr=dropout_lr,
        baseline_lr=baseline_lr,
        measured_multiplier=ratio,
        held=None if ratio is None else BAND[0] <= ratio <= BAND[1],
    )
