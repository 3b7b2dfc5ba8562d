"""Moves an arm's open trials on, and prunes them. Either way, scores alone decide."""

from abc import ABC, abstractmethod
from copy import deepcopy
from dataclasses import dataclass

from ...executors.scheduler import TrainingGoal
from ...scoring.objective import Objective
from ...trainers.pruning import Rung
from .live import LiveRun


@dataclass
class Trial:
    """`is_spared` marks a recipe, which is never pruned."""

    index: int
    live: LiveRun
    is_spared: bool
    n_rungs_passed: int = 0
    bars: tuple[Rung, ...] = ()

    @property
    def is_open(self) -> bool:
        return self.live.run.state == "running"


class Referee(ABC):
    def __init__(self, rungs: list[Rung], objective: Objective) -> None:
        self._rungs = rungs
        self._objective = objective

    def enter(self, trials: list[Trial], n_told: int) -> None:  # noqa: B027
        """Takes in a new round. The first `n_told` trials of the arm have ended."""

    @abstractmethod
    def advance(self, trials: list[Trial]) -> list[TrainingGoal]:
        """Ends the open trials that it can, in order, and returns what the others need next."""


class PausingReferee(Referee):
    """A trial waits at each rung, and is judged there against all the trials before it."""

    def advance(self, trials: list[Trial]) -> list[TrainingGoal]:
        goals: list[TrainingGoal] = []
        # A rung is open to a trial once all earlier trials have passed it or ended.
        n_rungs_open = len(self._rungs)
        for trial in trials:
            goals += self._advance(trial, n_rungs_open)
            if trial.is_open:
                n_rungs_open = min(n_rungs_open, trial.n_rungs_passed)
        return goals

    def _advance(self, trial: Trial, n_rungs_open: int) -> list[TrainingGoal]:
        live = trial.live
        for rung in self._rungs[trial.n_rungs_passed :]:
            until = rung.epoch(live.n_epochs)
            goals = live.goals(until, priority=trial.index)
            if goals or trial.n_rungs_passed >= n_rungs_open:
                live.announce_progress(until)
                return goals
            run = live.measure(until)
            if run.value is None:
                live.settle(run)
                return []
            is_admitted = rung.admits(self._objective.loss(run.value), run.val)
            if not (is_admitted or run.state == "complete" or trial.is_spared):
                live.settle(run, "pruned")
                return []
            trial.n_rungs_passed += 1
        return live.run_to_end(priority=trial.index)


class BarReferee(Referee):
    """For a trial that cannot wait: it takes the rungs along, and its worker ends it there.

    The rungs hold the trials that the sampler knew of when it chose this one, since only those
    have ended whatever the number of workers.
    """

    def __init__(self, rungs: list[Rung], objective: Objective) -> None:
        super().__init__(rungs, objective)
        self._unrecorded: list[Trial] = []

    def enter(self, trials: list[Trial], n_told: int) -> None:
        while self._unrecorded and self._unrecorded[0].index < n_told:
            self._record(self._unrecorded.pop(0).live)
        bars = tuple(deepcopy(self._rungs))
        for trial in trials:
            trial.bars = () if trial.is_spared else bars
        self._unrecorded += trials

    def advance(self, trials: list[Trial]) -> list[TrainingGoal]:
        goals = []
        for trial in trials:
            goals += trial.live.run_to_end(priority=trial.index, bars=trial.bars)
        return goals

    def _record(self, live: LiveRun) -> None:
        for rung in self._rungs:
            epoch = rung.epoch(live.n_epochs)
            if len(live.run.val) < epoch and live.run.state != "complete":
                return
            curve = live.run.val[:epoch]
            losses = [self._objective.loss(score) for score in curve]
            rung.record(min(losses) if live.restores_best else losses[-1], curve)
