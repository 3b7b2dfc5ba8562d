"""Searches and confirms several arms side by side. Every command trains through here."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from ..core.errors import RegsweepError
from ..executors.scheduler import Scheduler, Task
from ..results.runs import Run
from ..results.workspace import Workspace
from .confirm.finalists import Finalist, confirm
from .confirm.testing import HeldOutScorer
from .plan import announce_plan, count_epochs
from .search.arms import Arm, number_trial
from .search.live import RunContext
from .search.rounds import ArmSearch
from .session import Session
from .terminal import ProgressDisplay


@dataclass(frozen=True)
class Tuned:
    """An arm's outcome. `best` is None if no trial came through."""

    arm: Arm
    trials: list[Run]
    confirmations: list[Run]
    best: Finalist | None

    def require_best(self) -> Finalist:
        if self.best:
            return self.best
        lost = [run for run in self.trials + self.confirmations if run.value is None]
        causes = Counter(run.error if run.state == "failed" else "diverged" for run in lost)
        cause, count = causes.most_common(1)[0]
        advice = "; lower train.base_lr, or set reg.max_norm" if cause == "diverged" else ""
        raise RegsweepError(
            f"no trial of the {self.arm.name} arm succeeded; "
            f"{count} of its runs ended so: {cause}{advice}"
        )


def make_scheduler(session: Session) -> Scheduler:
    return Scheduler(
        executor=session.executor,
        store=session.workspace.members,
        dataset=session.kind.data,
        objective=session.study.objective,
        cohort_needs=session.kind.cohort_needs,
        scratch=session.workspace.scratch,
    )


@contextmanager
def open_run_context(
    session: Session, arms: Sequence[Arm], mirror: Callable[[Run], None]
) -> Iterator[RunContext]:
    """Checks the model, says what is planned, and shows progress while the context is open."""
    study, scheduler, terminal = session.study, make_scheduler(session), session.request.terminal
    announce_plan(study.config, arms, scheduler, terminal)
    n_trials = sum(arm.n_trials for arm in arms)
    with ProgressDisplay(
        terminal, study.objective, n_trials, count_epochs(study.config, arms)
    ) as display:

        def announce(run: Run) -> None:
            display.update(run, is_recalled=not scheduler.n_epochs_trained)
            mirror(run)

        yield RunContext(study.config, scheduler, announce)


def tune(
    arms: Sequence[Arm], context: RunContext, workspace: Workspace, heed_timeout: bool = True
) -> list[Tuned]:
    searches = [ArmSearch(arm, context, partial(number_trial, arms, arm)) for arm in arms]
    timer = _Timer(searches, context, workspace, heed_timeout)
    return context.scheduler.run([_tune_arm(search, context, timer) for search in searches])


def _tune_arm(search: ArmSearch, context: RunContext, timer: "_Timer") -> Task[Tuned]:
    task = search.run()
    try:
        while True:
            yield next(task)
            timer.check()
    except StopIteration as end:
        trials = end.value
    best, confirmations = yield from confirm(trials, context, search.arm.refit)
    return Tuned(search.arm, trials, confirmations, best)


class _Timer:
    """Turns a timeout into smaller budgets, and records them, so that the rest stays exact."""

    def __init__(
        self, searches: list[ArmSearch], context: RunContext, workspace: Workspace, is_on: bool
    ) -> None:
        self._searches, self._workspace = searches, workspace
        settings = context.config.search
        self._deadline = time.monotonic() + settings.timeout if settings.timeout and is_on else None
        if workspace.ledger.stopped_under != settings.model_dump_json():
            workspace.note(stopped_at=None, stopped_under=settings.model_dump_json())
        self._apply()

    def check(self) -> None:
        if self._deadline is None or time.monotonic() < self._deadline:
            return
        # Arms that are still searching stop at one count, so that none has had more tries.
        searching = [search for search in self._searches if search.n_settled < search.n_trials]
        if searching:
            n_trials = max(1, min(search.n_settled for search in searching))
            counts = {
                s.arm.name: n_trials if s in searching else s.n_trials for s in self._searches
            }
            self._workspace.note(stopped_at=counts)
            self._apply()

    def _apply(self) -> None:
        if counts := self._workspace.ledger.stopped_at:
            self._deadline = None
            for search in self._searches:
                search.n_trials = counts[search.arm.name]


def unseal_test_rows(session: Session, context: RunContext) -> HeldOutScorer:
    """Unseals the test rows, and counts that. Resuming with the same budgets is no new look."""
    ledger, budgets = (
        session.workspace.ledger,
        session.study.config.model_dump_json(include={"search", "confirm", "export"}),
    )
    if ledger.scored_under != budgets:
        session.workspace.note(n_test_scorings=ledger.n_test_scorings + 1, scored_under=budgets)
    rows = session.kind.open_test_rows(context.scheduler, session.workspace.scratch)
    return HeldOutScorer(context, rows)


def all_runs(outcomes: Sequence[Tuned]) -> list[Run]:
    trials = sorted(
        (trial for tuned in outcomes for trial in tuned.trials), key=lambda run: run.trial
    )
    return trials + [run for tuned in outcomes for run in tuned.confirmations]
