"""What is recorded about a run, and how runs rank."""

import re
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from pydantic import Field

from ..config import Config
from ..config.member import Member
from ..core.record import Record
from ..scoring.objective import Objective

REGULARISED = "regularised"
BASELINE = "baseline"
CURRENT = "current"  # a user's own module, as it is written


RunState = Literal["running", "complete", "pruned", "diverged", "failed"]


class Run(Record):
    """A trial, or a finalist retrained on one fresh seed. With k folds it is the mean of k members.

    Attributes:
        name: Unique in its study, and unchanged when the study is extended.
        kind: A variant has a finalist's settings, with one regulariser or its rate changed.
        trial: The number of the trial, or of the finalist that it derives from.
        params: The values that set it apart from the study's config, by dotted key.
        fold: The one fold that it trains on, where the folds rotate.
        value: The validation score of the kept weights. None until there is one, and after a
            divergence or failure.
        bound: The keys of the limits, such as max-norm, that ever changed a weight of a member.
        used: What a user's LightningModule really trained with, such as its optimiser and rate.
    """

    name: str
    kind: Literal["trial", "confirmation", "refit", "variant"]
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
    bound: tuple[str, ...] = ()
    members: tuple[str, ...] = ()
    weights: tuple[str, ...] = ()
    error: str | None = None
    used: dict[str, Any] = Field(default_factory=dict)


def is_supplementary(run: Run, config: Config) -> bool:
    """Says whether a run is a variant or an extra seed, and so none of a finalist's usual runs."""
    seed = re.search(r"-seed-(\d+)$", run.name)
    return run.kind == "variant" or (seed is not None and int(seed[1]) >= config.confirm.seeds)


def stack_curves(curves: Sequence[tuple[float, ...]]) -> np.ndarray:
    """Returns (curves, epochs), less the empty ones. A short one stays at its last score."""
    length = max(map(len, curves), default=0)
    padded = [curve + curve[-1:] * (length - len(curve)) for curve in curves if curve]
    return np.array(padded, dtype=float).reshape(len(padded), length)


def rank_key(run: Run, objective: Objective) -> tuple[bool, bool, float, float, int]:
    """Sorts runs best first: complete ones by score, pruned ones by their epochs, then the rest."""
    if run.value is None:
        return True, True, 0, 0, run.trial
    is_short = run.state != "complete"
    n_epochs = run.epochs if is_short else 0
    return False, is_short, -n_epochs, objective.loss(run.value), run.trial


def members_of(run: Run, config: Config, n_folds: int) -> list[Member]:
    setting = config.with_values(run.params).setting
    if run.kind == "refit":
        folds = [n_folds]  # the fold after the last holds the training and the validation rows
    elif run.fold is None:
        folds = list(range(n_folds))
    else:
        folds = [run.fold]
    return [Member(run=run.name, setting=setting, seed=run.seed, fold=fold) for fold in folds]
