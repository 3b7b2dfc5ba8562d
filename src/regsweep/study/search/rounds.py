"""One arm's search, in overlapping rounds: round k + 2 follows from the results up to round k."""

import math
from collections.abc import Callable

from ...core.seeds import derive_seed
from ...executors.scheduler import Task
from ...results.runs import Run
from ...trainers.pruning import Rung
from .arms import Arm
from .live import LiveRun, RunContext
from .points import Point, count_recipes, decode_point
from .referees import BarReferee, PausingReferee, Referee, Trial
from .sampler import propose


class ArmSearch:
    """Decisions here depend on the config and on the members' scores, never on timing.

    Attributes:
        n_trials: The budget. Lowering it during the search gives what a smaller budget would have.
        n_allowed: Trials from this index on wait, until it is raised or the budget is lowered.
        open: The trials that have been asked for and have not ended, in order.
    """

    def __init__(self, arm: Arm, context: RunContext, number: Callable[[int], int]) -> None:
        self.arm = arm
        self.n_trials = arm.n_trials
        self.n_allowed = arm.n_trials
        self.open: list[Trial] = []
        self._context = context
        self._number = number
        self._search = context.config.search
        self._referee = _make_referee(context)
        # Recipes run to the end: they set the bar for pruning, and the rule on rates rests on them.
        self._n_recipes = count_recipes(arm.space, self._search.sampler)
        self._points: list[Point] = []
        self._settled: dict[int, Run] = {}

    @property
    def n_settled(self) -> int:
        """How many trials have ended, with none still open before them."""
        return self.open[0].index if self.open else len(self._points)

    def has_settled(self, index: int) -> bool:
        return index in self._settled

    def share_done(self, index: int) -> float:
        """Returns the share of its epochs that an open or later trial has trained."""
        for trial in self.open:
            if trial.index == index:
                return trial.live.run.epochs / trial.live.n_epochs
        return 0.0

    def run(self) -> Task[list[Run]]:
        size = self._search.round_size
        while True:
            self.open = [trial for trial in self.open if trial.index < self.n_trials]
            allowed = [trial for trial in self.open if trial.index < self.n_allowed]
            goals = self._referee.advance(allowed)
            self._settled |= {trial.index: trial.live.run for trial in allowed if not trial.is_open}
            self.open = [trial for trial in self.open if trial.is_open]
            n_asked = len(self._points)
            if self.n_settled >= self.n_trials:
                return [self._settled[index] for index in range(self.n_trials)]
            if n_asked < min(self.n_trials, self.n_allowed) and self.n_settled >= n_asked - size:
                indices = range(n_asked, min(n_asked + size, self.n_trials))
                self._ask(indices, n_told=max(0, n_asked - size))
            else:
                yield goals

    def _ask(self, indices: range, n_told: int) -> None:
        ranked = [self._points[index] for index in sorted(range(n_told), key=self._loss)]
        pending = self._points[n_told:]
        seed = derive_seed(f"sampler {self.arm.name}", self._context.config.seed, indices.start)
        points = propose(self.arm.space, self._search.sampler, seed, indices, ranked, pending)
        self._points += points
        trials = [self._start(index, self._points[index]) for index in indices]
        self._referee.enter(trials, n_told)
        self.open += trials

    def _start(self, index: int, point: Point) -> Trial:
        run = Run(
            name=f"{self.arm.name}-{index}",
            kind="trial",
            arm=self.arm.name,
            trial=self._number(index),
            params=self.arm.fixed | decode_point(self.arm.space, point),
            # All trials share one seed, so that scores differ by settings more than by chance.
            seed=self._context.config.seed,
            fold=self._context.fold_at(0),
        )
        return Trial(index, LiveRun(run, self._context), is_spared=index < self._n_recipes)

    def _loss(self, index: int) -> float:
        value = self._settled[index].value
        return math.inf if value is None else self._context.scheduler.objective.loss(value)


def _make_referee(context: RunContext) -> Referee:
    search = context.config.search
    fractions = sorted(search.rungs) if search.pruner == "halving" else []
    rungs = [Rung(fraction, search.keep, search.leeway) for fraction in fractions]
    referee = PausingReferee if context.config.capabilities.pauses else BarReferee
    return referee(rungs, context.scheduler.objective)
