"""Retrains an arm's best trials on fresh seeds, and chooses among them on validation data."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from ...core.seeds import derive_seed
from ...executors.scheduler import Task
from ...results.runs import Run, rank_key
from ...scoring.objective import Objective
from ..search.live import RunContext, train_to_end


@dataclass(frozen=True)
class Finalist:
    """A setting, and the runs that stand for it: those on fresh seeds, or else its trial.

    Attributes:
        trial: The trial that it comes from.
        variant: A run that names the setting, if that is not the trial's own.
    """

    trial: Run
    runs: list[Run]
    variant: Run | None = None

    @property
    def template(self) -> Run:
        """The run that further runs take their name, arm and settings from."""
        return self.variant or self.trial

    @property
    def params(self) -> dict[str, Any]:
        return self.template.params

    @property
    def is_qualified(self) -> bool:
        return all(run.state == "complete" for run in self.runs)

    @property
    def scores(self) -> list[float]:
        """Those on the validation rows. A refit trains on these, so there it is the trial's."""
        runs = [self.trial] if self.runs[0].kind == "refit" else self.runs
        return [run.value for run in runs if run.value is not None]

    @property
    def validation(self) -> float:
        return fmean(self.scores)


def confirm(
    trials: Sequence[Run], context: RunContext, refit: bool = False, n_seeds: int | None = None
) -> Task[tuple[Finalist | None, list[Run]]]:
    """Returns the best finalist, if any qualifies, and all the confirmation runs.

    A finalist that diverges on any seed is out. If all are, the next best trials take their place.
    With `refit`, the seeds train on the validation rows too and so cannot choose: the best trial
    is the only finalist.
    """
    settings = context.config.confirm
    objective = context.scheduler.objective
    candidates = _rank_distinct(trials, objective)
    if not candidates:
        return None, []
    if not settings.seeds:
        return Finalist(candidates[0], candidates[:1]), []
    all_runs: list[Run] = []
    n_finalists = 1 if refit else settings.finalists
    for start in range(0, len(candidates), n_finalists):
        batch = candidates[start : start + n_finalists]
        planned = [
            on_fresh_seed(trial, index, context, refit=refit)
            for trial in batch
            for index in range(n_seeds or settings.seeds)
        ]
        runs = yield from train_to_end(planned, context, priority=math.inf)
        all_runs += runs
        finalists = [
            Finalist(trial, [run for run in runs if run.trial == trial.trial]) for trial in batch
        ]
        qualified = [finalist for finalist in finalists if finalist.is_qualified]
        if qualified:
            best = min(qualified, key=lambda finalist: objective.loss(finalist.validation))
            return best, all_runs
    return None, all_runs


def _rank_distinct(trials: Sequence[Run], objective: Objective) -> list[Run]:
    """Returns the complete trials, best first, and none that repeats a better one's settings."""
    distinct: dict[str, Run] = {}
    for trial in sorted(trials, key=lambda run: rank_key(run, objective)):
        if trial.state == "complete":
            distinct.setdefault(repr(trial.params), trial)
    return list(distinct.values())


def refit_params(params: dict[str, Any], n_epochs: int) -> dict[str, Any]:
    """A refit has no validation rows to stop by, so it trains for as many epochs as were kept."""
    return params | {"train.epochs": n_epochs, "train.restore_best": False, "train.patience": None}


def on_fresh_seed(trial: Run, index: int, context: RunContext, *, refit: bool = False) -> Run:
    """Plans a run. Every setting gets the same seeds and folds, so that differences are paired."""
    kind = "confirmation" if trial.kind == "trial" else trial.kind
    return Run(
        name=f"{trial.name}-seed-{index}",
        kind="refit" if refit else kind,
        arm=trial.arm,
        trial=trial.trial,
        params=refit_params(trial.params, trial.kept_epoch) if refit else trial.params,
        seed=derive_seed("confirmation", context.config.seed, index),
        fold=context.fold_at(index),
    )
