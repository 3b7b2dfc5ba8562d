"""Judges whether the network without regularisers overfits or underfits."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from .evidence import Evidence, Side

# A network whose training error never falls below this share of its validation error has memorised next to nothing.
_UNDERFIT_SHARE = 0.85
# A classifier with less error than this has nothing left to fit.
_NEARLY_PERFECT = 0.02


@dataclass(frozen=True)
class Fit:
    """How the baseline fits or, if there is none, the winner.

    Attributes:
        train: The best training score of any run in its arm. The tuned setting alone may hold back on purpose.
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
    train_error, val_error = evidence.error_of(train), evidence.error_of(val)
    if train_error is None or val_error is None:
        return Fit(side, "unknown", train, val)
    if train_error < _UNDERFIT_SHARE * val_error:
        return Fit(side, "overfits", train, val)
    floor = _NEARLY_PERFECT if evidence.study.data.task == "classification" else 0
    return Fit(side, "fits" if train_error <= floor else "underfits", train, val)
