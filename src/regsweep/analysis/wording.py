"""The result in words, shared by the terminal, the report and MLflow."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ..config.catalogue import is_off
from ..config.section import show
from ..results.scores import Difference
from ..results.study import Exported, Rule, Summary

_OPENINGS = {
    "better": "Regularisation helped",
    "unclear": "It is unclear whether regularisation helped",
    "worse": "Regularisation did worse",
}
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def format_score(value: float) -> str:
    return f"{value:.4g}" if abs(value) < 1e4 else f"{value:,.0f}"


def format_difference(value: float) -> str:
    return f"{value:+.3g}" if abs(value) < 1e3 else f"{value:+,.0f}"


def count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def format_duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def metric_label(name: str) -> str:
    """Returns a metric's name as it reads after "test" or "validation": val_loss is loss."""
    return re.sub(r"^val(id(ation)?)?[\W_](?=.)|(?<=.)[\W_]val(id(ation)?)?$", "", name, count=1)


def format_params(params: Mapping[str, Any]) -> str:
    """Spells settings as overrides, leaving out the regularisers that are off."""
    return " ".join(
        f"{key}={show(value)}" for key, value in params.items() if not is_off(key, value)
    )


def join_words(words: Sequence[str]) -> str:
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} and {words[-1]}"


def describe_difference(difference: Difference) -> str:
    interval = f"{format_difference(difference.low)} to {format_difference(difference.high)}"
    return (
        f"a difference of {format_difference(difference.mean)} "
        f"(95% interval {interval}, over {difference.covers})"
    )


def describe_export(exported: Exported) -> str:
    if exported.kind == "refit":
        return "one network, trained on the training and validation rows"
    if exported.n_networks > 1:
        return f"an ensemble of {exported.n_networks} networks"
    return "one network"


def verdict_sentence(summary: Summary) -> str:
    """Says whether regularisation helped, as against the baseline."""
    metric = summary.metric
    test = f"test {metric_label(metric)} is"
    best = format_score(summary.best.test[metric])
    if summary.learnt is False and summary.constant:
        return (
            f"Nothing was learnt: {test} {format_score(summary.exported.test[metric])}, "
            f"and a constant prediction gives {format_score(summary.constant[metric])}."
        )
    if summary.baseline is None:
        return f"No verdict, since there is no baseline to compare with: {test} {best}."
    baseline = format_score(summary.baseline.test[metric])
    scores = f"{test} {best} against {baseline} for the tuned baseline"
    if summary.is_regularised:
        scores = f"{test} {best} with regularisers and {baseline} for the tuned baseline without"
    if summary.verdict is None or summary.difference is None:
        return f"No verdict, since nothing was confirmed on fresh seeds: {scores}."
    opening = _OPENINGS[summary.verdict]
    if not summary.is_regularised:
        opening = "The search ended with no regulariser on, so none is shown to help"
    return f"{opening}: {scores}, {describe_difference(summary.difference)}."


def rule_sentence(rule: Rule) -> str:
    recipes = ""
    if rule.high_rate is not None and rule.high_momentum is not None:
        recipes = (
            f" Of its two recipes, {rule.better_recipe} did better (validation: high rate "
            f"{format_score(rule.high_rate)}, high momentum {format_score(rule.high_momentum)})."
        )
    follows = f"the {rule.winner_recipe} recipe" if rule.winner_recipe else "neither recipe"
    winner = f" The best regularised settings follow {follows}"
    winner += f", at a multiplier of {rule.best_multiplier:g}."
    if rule.held is None:
        return (
            f"The trials cannot tell whether the 10–100× learning-rate rule holds.{recipes}{winner}"
        )
    return (
        f"The 10–100× learning-rate rule {'held' if rule.held else 'did not hold'}: under SGD, "
        f"dropout's best rate was {rule.measured_multiplier:.2g}× the tuned baseline's."
        f"{recipes}{winner}"
    )


def one_line(text: str) -> str:
    """Replaces line breaks and the characters that would steer a terminal."""
    return _CONTROLS.sub(" ", text)
