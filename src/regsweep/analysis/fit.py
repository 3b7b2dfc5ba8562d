"""Judges whether the network without regularisers overfits or underfits."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from .evidence import Evidence, Side
from .wording import format_score

# A network whose training error never falls below this share of its validation error has
# memorised next to nothing.
_UNDERFIT_SHARE = 0.85
# A classifier with less error than this has nothing left to fit.
_NEARLY_PERFECT = 0.02


@dataclass(frozen=True)
class Fit:
    """How the baseline fits or, if there is none, the winner.

    Attributes:
        train: The best training score of any run in its arm. The tuned setting alone may hold
            back on purpose.
    """

    side: Side
    kind: Literal["overfits", "underfits", "fits", "unknown"]
    train: float | None
    val: float


def judge_fit(evidence: Evidence) -> Fit:
    side = evidence.baseline or evidence.winner
    val = side.choice.validation
    scores = np.array(
        [score for run in evidence.trials_of(side) + side.runs for score in run.train]
    )
    if not np.isfinite(scores).any():
        return Fit(side, "unknown", None, val)
    train = evidence.best_of(scores[np.isfinite(scores)])
    train_error = evidence.error_of(train)
    val_error = evidence.error_of(val)
    if train_error is None or val_error is None:
        return Fit(side, "unknown", train, val)
    if train_error < _UNDERFIT_SHARE * val_error:
        return Fit(side, "overfits", train, val)
    floor = _NEARLY_PERFECT if evidence.study.data.task == "classification" else 0
    return Fit(side, "fits" if train_error <= floor else "underfits", train, val)


def explain_fit(evidence: Evidence) -> str:
    fit = judge_fit(evidence)
    if fit.train is None:
        return (
            "No training scores were recorded, "
            "so the curves cannot tell overfitting from underfitting."
        )
    name = f"The {fit.side.name}"
    scores = (
        f"it scores {evidence.metric} {format_score(fit.val)} on the validation rows, "
        f"and on the training rows the closest fit in its arm is {format_score(fit.train)}"
    )
    if fit.kind == "underfits":
        is_better = evidence.summary.verdict == "better"
        outlook = "Regularisers do not cure that" if is_better else "Dropout will not help"
        last = "better inputs" if fit.side is evidence.baseline else "weaker regularisers"
        return (
            f"The trouble is underfitting. {name} cannot even fit the training data: {scores}. "
            f"{outlook}; try a larger network, more epochs or {last}."
        )
    return {
        "overfits": f"{name} overfits: {scores}. That gap is what regularisers can narrow.",
        "fits": f"{name} neither overfits nor underfits: {scores}. There is little left to gain.",
        "unknown": f"{name}'s fit: {scores}.",
    }[fit.kind]


@dataclass(frozen=True)
class AtEpoch:
    """The mean scores of a side's runs after one epoch, which counts from 1."""

    epoch: int
    val: float
    train: float | None


def at_best_epoch(evidence: Evidence, side: Side) -> AtEpoch:
    val = side.val.mean(axis=0)
    index = int(np.argmin([evidence.objective.loss(score) for score in val]))
    train = float(side.train[:, index].mean()) if side.train.shape[1] > index else None
    return AtEpoch(index + 1, float(val[index]), train)
