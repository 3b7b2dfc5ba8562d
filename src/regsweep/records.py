"""What is recorded about training: members, their progress, and the runs that they make up."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

from .config import Setting


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Objective(Record):
    """The validation metric that decides everything, and its direction."""

    name: str
    higher_is_better: bool

    def loss(self, score: float) -> float:
        """Returns a number of which lower is always better."""
        return -score if self.higher_is_better else score


class Member(Record):
    """One network: a setting, with a seed and a fold."""

    run: str
    setting: Setting
    seed: int
    fold: int

    @cached_property
    def key(self) -> str:
        """Names this member's files. Any change to the member changes it."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:20]


class Progress(Record):
    """How far a member has come.

    Attributes:
        val: The metric on the validation rows after each epoch.
        train: The same on a sample of the training rows, also with dropout off.
        weights: The SHA-256 of the kept weights, once finished.
        checksum: The CRC-32 of the saved tensors, which the store fills in.
    """

    status: Literal["running", "finished", "diverged", "failed"] = "running"
    val: tuple[float, ...] = ()
    train: tuple[float, ...] = ()
    max_norm_bound: bool = False
    weights: str | None = None
    checksum: int | None = None
    error: str | None = None

    @property
    def epochs(self) -> int:
        return len(self.val)

    def kept_epoch(self, objective: Objective, restore_best: bool, until: int | None = None) -> int:
        """Returns the epoch, counted from 1, whose weights are kept if training ends at `until`."""
        losses = [objective.loss(score) for score in self.val[:until]]
        return losses.index(min(losses)) + 1 if restore_best and losses else len(losses)


RunState = Literal["running", "complete", "pruned", "diverged", "failed"]


class Run(Record):
    """A trial, or a finalist retrained on one fresh seed. With k folds it has k members, and is their mean.

    Attributes:
        name: Unique in its study, and unchanged when the study is extended.
        trial: The number of the trial, or of the finalist that is being confirmed.
        params: The values that set it apart from the study's config, by dotted key.
        fold: The one fold that it trains on, where the folds rotate.
        value: The validation score of the kept weights. None until there is one, and after a divergence or failure.
    """

    name: str
    kind: Literal["trial", "confirmation", "refit"]
    arm: str
    trial: int
    params: dict[str, Any]
    seed: int
    fold: int | None = None
    state: RunState = "running"
    epochs: int = 0
    kept_epoch: int = 0
    value: float | None = None
    val: tuple[float, ...] = ()
    train: tuple[float, ...] = ()
    max_norm_bound: bool = False
    members: tuple[str, ...] = ()
    weights: tuple[str, ...] = ()
    error: str | None = None


def stack_curves(curves: Sequence[tuple[float, ...]]) -> np.ndarray:
    """Returns (curves, epochs). One that stopped early stays at its last score, and an empty one is left out."""
    length = max(map(len, curves), default=0)
    padded = [curve + curve[-1:] * (length - len(curve)) for curve in curves if curve]
    return np.array(padded, dtype=float).reshape(len(padded), length)


def rank_key(run: Run, objective: Objective) -> tuple[bool, bool, float, float, int]:
    """Sorts runs best first: complete ones by score, then pruned ones by how far they came, then the rest."""
    if run.value is None:
        return True, True, 0, 0, run.trial
    is_short = run.state != "complete"
    return False, is_short, -run.epochs * is_short, objective.loss(run.value), run.trial
