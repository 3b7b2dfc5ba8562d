"""Says what a study is about to do, and how much time and disk that should take."""

import math
import time
from collections.abc import Sequence

from ..analysis.wording import format_duration, metric_label
from ..config import Config
from ..scoring.objective import Objective
from ..trainers.jobs import Inspection
from .clock import Clock, closing_seconds
from .costs import count_effect_runs, count_refits, count_search_runs, shrinking_confirmations
from .disk import check_disk
from .schedule import has_open_end
from .search.arms import Arm
from .session import Session


def count_epochs(config: Config, arms: Sequence[Arm], command: str) -> tuple[float, float]:
    """Returns the epochs that the search and all after it should take, if no run stops early."""
    n_later_runs = next(shrinking_confirmations(config)).count_runs(arms)
    n_later = n_later_runs + count_effect_runs(config, command) + count_refits(config)
    return count_search_runs(config, arms) * config.train.epochs, n_later * config.train.epochs


def announce_plan(
    session: Session, config: Config, arms: Sequence[Arm], inspection: Inspection, clock: Clock
) -> None:
    """Refuses a study whose weights cannot fit on the disk."""
    say = session.request.terminal.say
    say(_describe_trials(config, arms, session.study.objective))
    searched = sorted({key for arm in arms for key in arm.space.dimensions})
    if searched:
        say(f"Searching: {', '.join(searched)}")
    if config.train.epochs != session.study.config.train.epochs:
        usual = session.study.config.train.epochs
        say(f"Note: to fit search.timeout, runs have {config.train.epochs} epochs, not {usual}")
    say(*(f"Note: {note}" for note in inspection.notes))
    n_folds = session.kind.data.n_folds_per_run
    workspace = session.workspace.path
    say(check_disk(config, arms, inspection.n_weight_bytes, n_folds, workspace, session.out))
    say(_describe_time(session, _estimate_seconds(session, config, arms, inspection, clock)))


def _describe_trials(config: Config, arms: Sequence[Arm], objective: Objective) -> str:
    counts = ", ".join(f"{arm.n_trials} {arm.name}" for arm in arms)
    if has_open_end(arms):
        counts = "as many as fit in search.timeout"
    direction = "higher" if objective.higher_is_better else "lower"
    return (
        f"Trials: {counts}; up to {config.train.epochs} epochs each, "
        f"scored by validation {metric_label(objective.name)} ({direction} is better)"
    )


def _estimate_seconds(
    session: Session, config: Config, arms: Sequence[Arm], inspection: Inspection, clock: Clock
) -> float:
    """Returns the time of the whole command, from its start."""
    started = session.request.started
    limit = clock.deadline - started
    if not math.isfinite(inspection.epoch_seconds):
        return limit
    n_epochs = config.train.epochs
    searching, later = count_epochs(config, arms, session.study.command)
    training = clock.seconds_for((searching + later) / n_epochs, n_epochs)
    n_runs = sum(arm.n_trials for arm in arms) + later / n_epochs
    closing = closing_seconds(session.request.config, n_runs)
    return min(limit, time.monotonic() - started + training + closing)


def _describe_time(session: Session, seconds: float) -> str:
    executor = session.executor
    workers = f"{executor.n_workers} {executor.device} worker"
    if executor.n_workers > 1:
        workers += "s"
    if not math.isfinite(seconds):
        return f"Expected time: unknown, on {workers}"
    return f"Expected time: about {format_duration(max(1, seconds))} in all, on {workers}"
