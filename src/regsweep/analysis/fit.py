"""Judges whether a network overfits or underfits, from the numbers that its chart shows."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from .evidence import Evidence, Side
from .wording import format_score

# A network whose training error stays above this share of its validation error has memorised
# next to nothing.
_MEMORISED = 0.85
# A classifier with less error than this has nothing left to fit.
_NEARLY_PERFECT = 0.02

FitKind = Literal["overfits", "overfits later", "fits", "underfits", "unknown"]


@dataclass(frozen=True)
class AtEpoch:
    """The mean scores of a side's runs after one epoch, which counts from 1."""

    epoch: int
    val: float
    train: float | None

    def __str__(self) -> str:
        val = f"{format_score(self.val)} on the validation rows"
        if self.train is None:
            return val
        return f"{format_score(self.train)} on the training rows and {val}"


@dataclass(frozen=True)
class Fit:
    """How a side fits.

    Attributes:
        kind: "overfits later" means only after the epoch that is kept. A side "underfits" only if
            no trial of its arm fits the training rows either, since a tuned setting may hold back.
        kept: The best epoch of its mean curve, or the last if it does not keep its best.
    """

    side: Side
    kind: FitKind
    kept: AtEpoch
    last: AtEpoch


def judge_fit(evidence: Evidence, side: Side) -> Fit:
    last = _at_epoch(side, side.val.shape[1])
    kept = last
    if side.config.train.restore_best:
        losses = [evidence.objective.loss(score) for score in side.val.mean(axis=0)]
        kept = _at_epoch(side, int(np.argmin(losses)) + 1)
    return Fit(side, _classify(evidence, side, kept, last), kept, last)


def _at_epoch(side: Side, epoch: int) -> AtEpoch:
    train = float(side.train[:, epoch - 1].mean()) if side.train.shape[1] >= epoch else np.nan
    val = float(side.val[:, epoch - 1].mean())
    return AtEpoch(epoch, val, train if np.isfinite(train) else None)


def _classify(evidence: Evidence, side: Side, kept: AtEpoch, last: AtEpoch) -> FitKind:
    def has_memorised(train: float | None, val: float) -> bool:
        if train is None:
            return False
        return (evidence.error_of(train) or 0) < _MEMORISED * (evidence.error_of(val) or 0)

    if kept.train is None or evidence.error_of(kept.val) is None:
        return "unknown"
    if has_memorised(kept.train, kept.val):
        return "overfits"
    if has_memorised(last.train, last.val):
        return "overfits later"
    scores = np.array([score for run in evidence.trials + side.runs for score in run.train])
    closest = evidence.best_of(scores[np.isfinite(scores)])
    floor = _NEARLY_PERFECT if evidence.study.data.task == "classification" else 0
    if has_memorised(closest, kept.val) or (evidence.error_of(closest) or 0) <= floor:
        return "fits"
    return "underfits"


def describe_fit(evidence: Evidence, side: Side, subject: str = "") -> str:
    """Returns a sentence or two that open with `subject`, or else with the side's name."""
    fit = judge_fit(evidence, side)
    subject = subject or f"The {side.name}"
    scores = f"at epoch {fit.kept.epoch}, {evidence.metric} is {fit.kept}"
    if fit.kept.train is None:
        return f"{subject} has no training scores, so its fit cannot be judged: {scores}."
    if fit.kind == "overfits":
        still = "still " if side.regularisers else ""
        return f"{subject} {still}overfits: {scores}."
    if fit.kind == "overfits later":
        return (
            f"{subject} overfits only after its best epoch, which is kept: {scores}; "
            f"by epoch {fit.last.epoch}, {fit.last}."
        )
    if fit.kind == "underfits":
        return (
            f"{subject} underfits: {scores}, and no trial fits the training rows much better. "
            "Regularisers do not cure that; try a larger network, more epochs or better inputs."
        )
    if fit.kind == "fits":
        return f"{subject} does not overfit: {scores}."
    return f"{subject} was measured on both: {scores}."
