"""One arm's search, in overlapping rounds: round k + 2 follows from the results up to round k."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from ...core.seeds import derive_seed
from ...executors.scheduler import Task, TrainingGoal
from ...results.runs import Run
from .arms import Arm
from .live import LiveRun, RunContext
from .points import Point, decode_point, recipe_points
from .pruner import Rung
from .sampler import propose


@dataclass
class _Trial:
    index: int
    live: LiveRun
    n_rungs_passed: int = 0


class ArmSearch:
    """Decisions here depend on the config and on the members' scores, never on timing.

    Attributes:
        n_trials: The budget. Lowering it during the search gives what a smaller budget would have.
    """

    def __init__(self, arm: Arm, context: RunContext, number: Callable[[int], int]) -> None:
        self.arm = arm
        self.n_trials = arm.n_trials
        self._context = context
        self._number = number
        self._search = context.config.search
        fractions = sorted(self._search.rungs) if self._search.pruner == "halving" else []
        self._rungs = [
            Rung(fraction, self._search.keep, self._search.leeway) for fraction in fractions
        ]
        # Recipes run to the end: they set the bar for pruning, and the rule on rates rests on them.
        self._n_recipes = 0 if self._search.sampler == "grid" else len(recipe_points(arm.space))
        self._points: list[Point] = []
        self._settled: dict[int, Run] = {}
        self._open: list[_Trial] = []

    @property
    def n_settled(self) -> int:
        """How many trials have ended, with none still open before them."""
        return self._open[0].index if self._open else len(self._points)

    def run(self) -> Task[list[Run]]:
        size = self._search.round_size
        while True:
            self._open = [trial for trial in self._open if trial.index < self.n_trials]
            goals = self._judge()
            n_asked = len(self._points)
            if n_asked < self.n_trials and self.n_settled >= n_asked - size:
                self._ask(
                    range(n_asked, min(n_asked + size, self.n_trials)),
                    n_told=max(0, n_asked - size),
                )
            elif self._open:
                yield goals
            else:
                return [self._settled[index] for index in range(self.n_trials)]

    def _ask(self, indices: range, n_told: int) -> None:
        config = self._context.config
        arm = self.arm
        ranked = [self._points[index] for index in sorted(range(n_told), key=self._loss)]
        seed = derive_seed(f"sampler {arm.name}", config.seed, indices.start)
        points = propose(
            arm.space, self._search.sampler, seed, indices, ranked, self._points[n_told:]
        )
        self._points += points
        for index, point in zip(indices, points, strict=True):
            # All trials share one seed, so that scores differ by settings more than by chance.
            run = Run(
                name=f"{arm.name}-{index}",
                kind="trial",
                arm=arm.name,
                trial=self._number(index),
                params=arm.fixed | decode_point(arm.space, point),
                seed=config.seed,
                fold=self._context.fold_at(0),
            )
            self._open.append(_Trial(index, LiveRun(run, self._context)))

    def _loss(self, index: int) -> float:
        value = self._settled[index].value
        return math.inf if value is None else self._context.scheduler.objective.loss(value)

    def _judge(self) -> list[TrainingGoal]:
        """Moves each open trial on as far as the results allow, and returns what they want next."""
        goals: list[TrainingGoal] = []
        # A rung is open to a trial once all earlier trials have passed it or ended.
        n_rungs_open = len(self._rungs)
        for trial in self._open:
            goals += self._advance(trial, n_rungs_open)
            if trial.index not in self._settled:
                n_rungs_open = min(n_rungs_open, trial.n_rungs_passed)
        self._open = [trial for trial in self._open if trial.index not in self._settled]
        return goals

    def _advance(self, trial: _Trial, n_rungs_open: int) -> list[TrainingGoal]:
        live = trial.live
        while True:
            rung = (
                self._rungs[trial.n_rungs_passed]
                if trial.n_rungs_passed < len(self._rungs)
                else None
            )
            until = rung.epoch(live.n_epochs) if rung else live.n_epochs
            goals = live.goals(until, priority=trial.index)
            if goals or (rung and trial.n_rungs_passed >= n_rungs_open):
                live.announce_progress(until)
                return goals
            run = live.measure(until)
            if run.value is None or rung is None:
                live.settle(run)
                break
            is_admitted = rung.admits(self._context.scheduler.objective.loss(run.value), run.val)
            if not (is_admitted or run.state == "complete" or trial.index < self._n_recipes):
                live.settle(run, "pruned")
                break
            trial.n_rungs_passed += 1
        self._settled[trial.index] = live.run
        return []
