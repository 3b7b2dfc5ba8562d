"""A run while it trains: its members, how far they should still go, and their mean."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...config import Config
from ...executors.scheduler import Scheduler, Task, TrainingGoal
from ...results.runs import Run, RunState, members_of, stack_curves
from ...trainers.progress import Progress
from ...trainers.pruning import Rung
from ..budget import Budget


@dataclass(frozen=True)
class RunContext:
    """What every run needs: the config, where to train, whom to tell, and the time."""

    config: Config
    scheduler: Scheduler
    announce: Callable[[Run], None]
    budget: Budget = field(default_factory=Budget)

    def fold_at(self, turn: int) -> int | None:
        """Returns the fold whose turn it is, or None if every run trains on all folds."""
        dataset = self.scheduler.dataset
        return turn % dataset.n_folds if dataset.rotates else None


class LiveRun:
    def __init__(self, run: Run, context: RunContext) -> None:
        self._context = context
        self._scheduler = context.scheduler
        self.members = members_of(run, context.config, context.scheduler.dataset.n_folds)
        train = self.members[0].setting.train  # a run's members differ in their fold alone
        self.n_epochs = train.epochs
        self.restores_best = train.restore_best
        keys = tuple(member.key for member in self.members)
        self.run = run.model_copy(update={"members": keys, "state": "running"})

    def goals(self, until: int, priority: float, bars: tuple[Rung, ...] = ()) -> list[TrainingGoal]:
        """Returns a goal for each member that has neither reached an epoch nor ended."""
        goals = []
        for member in self.members:
            if self._scheduler.progress(member).is_short_of(until):
                goals.append(TrainingGoal(member, until, priority, bars))
        return goals

    def run_to_end(self, priority: float, bars: tuple[Rung, ...] = ()) -> list[TrainingGoal]:
        """Returns what the run still needs in order to end. If that is nothing, it is settled."""
        goals = self.goals(self.n_epochs, priority, bars)
        if goals:
            self.announce_progress(self.n_epochs)
        else:
            self.settle(self.measure(self.n_epochs))
        return goals

    def train_until(self, until: int) -> Task[None]:
        while goals := self.goals(until, priority=0):
            yield goals

    def measure(self, until: int) -> Run:
        """Returns the run as it stood at an epoch, even if its members have since gone on."""
        folds = [self._scheduler.progress(member) for member in self.members]
        for fold in folds:
            if fold.status in ("diverged", "failed") and fold.epochs < until:
                return self._as_lost(fold)
        objective = self._scheduler.objective
        kept = [fold.kept_epoch(objective, self.restores_best, until) for fold in folds]
        scores = [fold.val[epoch - 1] for fold, epoch in zip(folds, kept, strict=True)]
        measured = {
            "state": "running",
            "epochs": min(until, max(fold.epochs for fold in folds)),
            "kept_epoch": round(sum(kept) / len(kept)),
            "value": float(np.mean(scores)),
            "val": _mean_curve([fold.val[:until] for fold in folds]),
            "train": _mean_curve([fold.train[:until] for fold in folds]),
            "bound": (),
            "weights": (),
            "used": folds[0].used,
        }
        if all(fold.status == "finished" and fold.epochs <= until for fold in folds):
            measured["state"] = "complete"
            measured["bound"] = tuple(sorted({key for fold in folds for key in fold.bound}))
            measured["weights"] = tuple(fold.weights for fold in folds)
        elif all(fold.status == "pruned" and fold.epochs <= until for fold in folds):
            measured["state"] = "pruned"
        return self.run.model_copy(update=measured)

    def _as_lost(self, fold: Progress) -> Run:
        # The epoch in which a member diverged has no score, but counts.
        n_epochs = fold.epochs + 1 if fold.status == "diverged" else fold.epochs
        ending = {"state": fold.status, "error": fold.error, "epochs": n_epochs, "value": None}
        return self.run.model_copy(update=ending | {"val": fold.val, "train": fold.train})

    def announce_progress(self, until: int) -> None:
        """Tells of the epochs that all members have completed since the last time."""
        reached = min(until, *(self._scheduler.progress(member).epochs for member in self.members))
        if reached <= self.run.epochs:
            return
        run = self.measure(reached)
        if run.state == "running":
            self.run = run
            self._context.announce(run)

    def settle(self, run: Run, state: RunState | None = None) -> None:
        """Ends the run as measured, or in another state."""
        self.run = run.model_copy(update={"state": state or run.state})
        seconds = sum(self._scheduler.seconds_spent(member) for member in self.members)
        self._context.budget.observe(self.run, seconds)
        for member in self.members:
            if self.run.state != "complete":
                self._scheduler.store.discard_state(member.key)
            self._scheduler.release(member)
        self._context.announce(self.run)


def _mean_curve(curves: list[tuple[float, ...]]) -> tuple[float, ...]:
    if not any(curves):
        return ()
    return tuple(stack_curves(curves).mean(axis=0).tolist())


def train_to_end(
    runs: Sequence[Run], context: RunContext, priority: float = 0, need_weights: bool = False
) -> Task[list[Run]]:
    """Trains runs without pruning, and returns them as they ended."""
    lives = [LiveRun(run, context) for run in runs]
    if need_weights:
        for live in lives:
            for member in live.members:
                context.scheduler.restore_weights(member)
    for live in lives:
        if live.goals(live.n_epochs, priority):
            context.announce(live.run)  # so that a tracker knows when it began
    waiting = lives
    while waiting:
        goals = []
        for live in waiting:
            goals += live.run_to_end(priority)
        waiting = [live for live in waiting if live.run.state == "running"]
        if waiting:
            yield goals
    return [live.run for live in lives]
