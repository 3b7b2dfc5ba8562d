"""A run while it trains: its members, what they still want, and their mean."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ...config import Config
from ...executors.scheduler import Scheduler, Task, TrainingGoal
from ...results.runs import Run, RunState, members_of, stack_curves


@dataclass(frozen=True)
class RunContext:
    """What every run of a study needs: its config, somewhere to train, and someone to tell."""

    config: Config
    scheduler: Scheduler
    announce: Callable[[Run], None]

    def fold_at(self, turn: int) -> int | None:
        """Returns the fold whose turn it is, or None if every run trains on all folds."""
        dataset = self.scheduler.dataset
        return turn % dataset.n_folds if dataset.rotates else None


class LiveRun:
    def __init__(self, run: Run, context: RunContext) -> None:
        self._context, self._scheduler = context, context.scheduler
        self.members = members_of(run, context.config, context.scheduler.dataset.n_folds)
        self.n_epochs = self.members[0].setting.train.epochs
        self.run = run.model_copy(update={"members": tuple(member.key for member in self.members)})

    def wants(self, until: int, priority: float) -> list[TrainingGoal]:
        """Returns the members that have neither reached an epoch nor ended."""
        progress = [self._scheduler.progress(member) for member in self.members]
        return [
            TrainingGoal(member, until, priority)
            for member, own in zip(self.members, progress, strict=True)
            if own.status == "running" and own.epochs < until
        ]

    def train_until(self, until: int) -> Task[None]:
        while wants := self.wants(until, priority=0):
            yield wants

    def measure(self, until: int) -> Run:
        """Returns the run as it stood at an epoch that it has reached, even if its members have since gone on."""
        objective, restore_best = (
            self._scheduler.objective,
            self.members[0].setting.train.restore_best,
        )
        progress = [self._scheduler.progress(member) for member in self.members]
        for own in progress:
            if own.status in ("diverged", "failed") and own.epochs < until:
                ending = {
                    "state": own.status,
                    "error": own.error,
                    "epochs": own.epochs + (own.status == "diverged"),
                }
                return self.run.model_copy(
                    update=ending | {"value": None, "val": own.val, "train": own.train}
                )
        kept = [own.kept_epoch(objective, restore_best, until) for own in progress]
        is_complete = all(own.status == "finished" and own.epochs <= until for own in progress)
        return self.run.model_copy(
            update={
                "state": "complete" if is_complete else "running",
                "epochs": min(until, max(own.epochs for own in progress)),
                "kept_epoch": round(sum(kept) / len(kept)),
                "value": float(
                    np.mean([own.val[epoch - 1] for own, epoch in zip(progress, kept, strict=True)])
                ),
                "val": _mean_curve([own.val[:until] for own in progress]),
                "train": _mean_curve([own.train[:until] for own in progress]),
                "bound": tuple(sorted({key for own in progress for key in own.bound}))
                if is_complete
                else (),
                "weights": tuple(own.weights for own in progress) if is_complete else (),
            }
        )

    def announce_progress(self, until: int) -> None:
        """Tells of the epochs that all members have completed since the last time."""
        reached = min(until, *(self._scheduler.progress(member).epochs for member in self.members))
        if reached > self.run.epochs and (run := self.measure(reached)).state == "running":
            self.run = run
            self._context.announce(run)

    def settle(self, run: Run, state: RunState | None = None) -> None:
        """Ends the run as measured, or in another state."""
        self.run = run.model_copy(update={"state": state or run.state})
        for member in self.members:
            if self.run.state != "complete":
                self._scheduler.store.discard_state(member.key)
            self._scheduler.release(member)
        self._context.announce(self.run)


def _mean_curve(curves: list[tuple[float, ...]]) -> tuple[float, ...]:
    return tuple(stack_curves(curves).mean(axis=0).tolist()) if any(curves) else ()


def train_to_end(
    runs: Sequence[Run], context: RunContext, priority: float = 0, need_weights: bool = False
) -> Task[list[Run]]:
    """Trains runs without pruning, and returns them as they ended."""
    lives = [LiveRun(run, context) for run in runs]
    for live in lives if need_weights else []:
        for member in live.members:
            context.scheduler.restore_weights(member)
    waiting = lives
    while waiting:
        wants = [(live, live.wants(live.n_epochs, priority)) for live in waiting]
        for live, own in wants:
            if own:
                live.announce_progress(live.n_epochs)
            else:
                live.settle(live.measure(live.n_epochs))
        waiting = [live for live, own in wants if own]
        if waiting:
            yield [want for _, own in wants for want in own]
    return [live.run for live in lives]
