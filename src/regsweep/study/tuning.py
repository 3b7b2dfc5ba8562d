"""Searches and confirms several arms side by side. Every command trains through here."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from ..core.errors import RegsweepError
from ..executors.scheduler import Scheduler, Task
from ..results.runs import Run
from ..results.study import Study
from ..trainers.jobs import Inspection
from .budget import Budget
from .checks import inspect_model
from .clock import Clock
from .confirm.finalists import Finalist, confirm
from .confirm.testing import HeldOutScorer
from .plan import announce_plan, count_epochs
from .progress import ProgressDisplay
from .schedule import Schedule, fit_to_time, has_open_end
from .search.arms import Arm, number_trial, sweep_arms
from .search.live import RunContext
from .search.rounds import ArmSearch
from .session import Session

# Under a time limit a job takes at most this share of it, so that dropping a trial loses little.
_JOB_SHARE = 0.02
_SHORTEST_JOB = 0.5  # seconds; in less, setting a cohort up would be much of the work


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


def arms_of(session: Session) -> list[Arm]:
    """Returns the arms of `regsweep sweep` or `regsweep train`."""
    as_written = session.kind.as_written() if session.study.command == "sweep" else None
    return sweep_arms(session.study.config, as_written)


@dataclass(frozen=True)
class Plan:
    """The arms and their context, as they are within the time limit."""

    arms: list[Arm]
    context: RunContext
    inspection: Inspection


def make_plan(
    session: Session, arms: Sequence[Arm], recorded: Study | None = None, *, is_dry: bool = False
) -> Plan:
    """Checks the model, fits the study to its time limit, and says what is planned.

    Args:
        recorded: A study to replay. What its time limit decided holds, and no limit is heeded.
        is_dry: Nothing will be trained, so no decision is kept.
    """
    scheduler = make_scheduler(session)
    inspection = inspect_model(session, arms, scheduler)
    deadline = math.inf if recorded else _find_deadline(session)
    clock = Clock(session.request.config, scheduler, deadline, inspection.epoch_seconds)
    job_seconds = max(_SHORTEST_JOB, _JOB_SHARE * clock.seconds_left())
    scheduler.job_seconds = min(scheduler.job_seconds, job_seconds)
    heeded = clock if math.isfinite(deadline) else None
    budget = Budget(heeded) if is_dry else _open_budget(session, heeded, recorded)
    config, arms = fit_to_time(session.study.config, arms, budget, session.study.command)
    announce_plan(session, config, arms, inspection, clock)
    return Plan(arms, RunContext(config, scheduler, lambda run: None, budget), inspection)


def _find_deadline(session: Session) -> float:
    now = time.monotonic()
    return now + session.request.time_share * (session.request.deadline - now)


def _open_budget(session: Session, clock: Clock | None, recorded: Study | None) -> Budget:
    workspace = session.workspace
    config = session.study.config
    # Decisions hold only for the budgets that they were made under.
    budgets = config.search.model_dump_json()
    if recorded:
        record = recorded.summary or recorded.comparison
        stopped_at = record.stopped_at if record else None
        workspace.note(stopped_at=stopped_at, decisions=recorded.decisions, stopped_under=budgets)
    elif workspace.ledger.stopped_under != budgets:
        workspace.note(stopped_at=None, decisions={}, stopped_under=budgets)
    return Budget(
        clock,
        decisions=workspace.ledger.decisions,
        record=lambda decisions: workspace.note(decisions=decisions),
    )


@contextmanager
def tune(
    session: Session,
    arms: Sequence[Arm],
    mirror: Callable[[Run], None],
    recorded: Study | None = None,
) -> Iterator[tuple[RunContext, list[Tuned]]]:
    """Searches and confirms the arms. It goes on showing progress until the block ends.

    Args:
        mirror: Is told of each run's every step.
        recorded: As in `make_plan`.
    """
    plan = make_plan(session, arms, recorded)
    scheduler = plan.context.scheduler
    clock = plan.context.budget.clock
    display = ProgressDisplay(
        session.request.terminal,
        session.study.objective,
        n_trials=None if has_open_end(plan.arms) else sum(arm.n_trials for arm in plan.arms),
        planned=count_epochs(plan.context.config, plan.arms, session.study.command),
        deadline=clock.deadline if clock else math.inf,
    )

    def announce(run: Run) -> None:
        display.update(run, is_recalled=not scheduler.n_epochs_trained)
        mirror(run)

    context = replace(plan.context, announce=announce)
    with display:
        searches = []
        for arm in plan.arms:
            searches.append(ArmSearch(arm, context, partial(number_trial, plan.arms, arm)))
        schedule = Schedule(searches, context, session.workspace, session.study.command)
        outcomes = scheduler.run([_tune_arm(search, context, schedule) for search in searches])
        yield replace(context, config=schedule.confirmation_config()), outcomes


def _tune_arm(search: ArmSearch, context: RunContext, schedule: Schedule) -> Task[Tuned]:
    task = search.run()
    while True:
        try:
            goals = next(task)
        except StopIteration as end:
            trials = end.value
            break
        yield goals
        schedule.check()
    while schedule.holds_confirmation():
        yield []
    context = replace(context, config=schedule.confirmation_config())
    best, confirmations = yield from confirm(trials, context, search.arm.refit)
    return Tuned(search.arm, trials, confirmations, best)


def unseal_test_rows(session: Session, context: RunContext) -> HeldOutScorer:
    """Unseals the test rows, and counts that."""
    session.count_scoring()
    rows = session.kind.open_test_rows(context.scheduler, session.workspace.scratch)
    return HeldOutScorer(context, rows)


def all_runs(outcomes: Sequence[Tuned]) -> list[Run]:
    trials = [trial for tuned in outcomes for trial in tuned.trials]
    confirmations = [run for tuned in outcomes for run in tuned.confirmations]
    return sorted(trials, key=lambda run: run.trial) + confirmations
