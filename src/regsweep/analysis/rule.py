"""Holds the dropout paper's learning-rate rule against the trials."""

from collections.abc import Callable, Sequence
from typing import Literal

from ..config import Config, Setting
from ..results.runs import BASELINE, REGULARISED, Run, rank_key
from ..results.study import Rule
from ..scoring.objective import Objective
from .wording import count

BAND = (10, 100)
HIGH_MOMENTUM = 0.95
_FEW_TRIALS = 5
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
    ranked = sorted(ran_to_end(trials), key=lambda run: rank_key(run, objective))
    settings = {trial.name: config.with_values(trial.params).setting for trial in ranked}

    def tried(arm: str, fits: Callable[[Setting], bool]) -> list[Run]:
        return [trial for trial in ranked if trial.arm == arm and fits(settings[trial.name])]

    def best_rate(runs: list[Run]) -> float | None:
        best = _first_scored(runs)
        return settings[best.name].train.lr if best else None

    def is_tuned(runs: list[Run]) -> bool:
        return len({settings[run.name].train.lr for run in runs}) >= _FEWEST_RATES

    def best_with(*recipes: str) -> Run | None:
        return _first_scored(tried(REGULARISED, lambda setting: recipe_of(setting) in recipes))

    high_rate = best_with("high rate")
    high_momentum = best_with("high momentum")
    either = best_with("high rate", "high momentum")
    with_dropout = tried(REGULARISED, is_under_rule)
    plain = tried(BASELINE, _uses_sgd)
    dropout_lr = best_rate(with_dropout)
    baseline_lr = best_rate(plain)
    ratio = dropout_lr / baseline_lr if dropout_lr and baseline_lr else None
    held = None
    if ratio and is_tuned(with_dropout) and is_tuned(plain):
        held = BAND[0] <= ratio <= BAND[1]
    winning = config.with_values(winner.params).setting
    return Rule(
        best_multiplier=winning.train.lr_multiplier,
        high_rate=high_rate.value if high_rate else None,
        high_momentum=high_momentum.value if high_momentum else None,
        better_recipe=recipe_of(settings[either.name]) if either else None,
        winner_recipe=recipe_of(winning),
        dropout_lr=dropout_lr,
        baseline_lr=baseline_lr,
        measured_multiplier=ratio,
        held=held,
    )


def is_about_rule(trials: Sequence[Run], config: Config) -> bool:
    """Says whether the search keeps to the rule's conditions, as `space=dropout_rule` does."""
    regularised = [trial for trial in trials if trial.arm == REGULARISED]
    return all(is_under_rule(config.with_values(trial.params).setting) for trial in regularised)


def ran_to_end(trials: Sequence[Run]) -> list[Run]:
    return [trial for trial in trials if trial.state in ("complete", "diverged")]


def _first_scored(runs: list[Run]) -> Run | None:
    return next((run for run in runs if run.value is not None), None)


def describe_support(trials: Sequence[Run], config: Config) -> str:
    """Says how many trials the judgement rests on."""
    n_dropout = 0
    n_plain = 0
    for trial in trials:
        if trial.state != "complete":
            continue
        setting = config.with_values(trial.params).setting
        if trial.arm == REGULARISED and is_under_rule(setting):
            n_dropout += 1
        elif trial.arm == BASELINE and _uses_sgd(setting):
            n_plain += 1
    text = (
        f"Under SGD, {count(n_dropout, 'trial')} with original-scaling dropout "
        f"and {n_plain} of the baseline ran to the end."
    )
    if min(n_dropout, n_plain) < _FEW_TRIALS:
        text += " That is thin evidence; space=dropout_rule gives the rule a whole search."
    return text
