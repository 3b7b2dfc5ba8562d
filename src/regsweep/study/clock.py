"""Predicts how long a study's remaining work takes, from what its work so far has taken."""

import bisect
import math
import time
from statistics import fmean

from ..config import Config
from ..executors.scheduler import Scheduler
from ..results.runs import Run

# Writing the results and the report, and handing them to MLflow: seconds in all, and for each run.
_WRITING = (0.8, 0.003)
_TRACKING = (1.2, 0.012)
# Workers wait for the driver now and then, and a run is tested after it is trained.
_MARGIN = 1.1
_PRIOR_EPOCHS = 2  # what the check before the sweep counts for, against measured training


def closing_seconds(config: Config, n_runs: float) -> float:
    """Returns how long the end of a command takes, once nothing is left to train."""
    costs = [_WRITING, _TRACKING] if config.tracking.enabled else [_WRITING]
    return sum(fixed + per_run * n_runs for fixed, per_run in costs)


class Clock:
    """Its times are wall seconds with all workers at work, unless they are called a worker's.

    Args:
        config: The user's own, which says whether runs are tracked.
        deadline: By the monotonic clock. It is infinite without `search.timeout`.
        epoch_seconds: A first guess at a worker's time for one epoch of one member.
    """

    def __init__(
        self, config: Config, scheduler: Scheduler, deadline: float, epoch_seconds: float
    ) -> None:
        self._config = config
        self._scheduler = scheduler
        self.deadline = deadline
        self._guess = epoch_seconds if math.isfinite(epoch_seconds) else 0.0
        self._n_runs = 0
        self._leaders: dict[str, list[tuple[float, float, float]]] = {}
        self._confirmed: list[tuple[float, float]] = []

    def seconds_left(self) -> float:
        """Returns the time that may still go into training."""
        return self.deadline - time.monotonic() - closing_seconds(self._config, self._n_runs)

    def observe(self, run: Run, worker_seconds: float) -> None:
        """Takes in a run that has ended. One that came from the disk has taken no time."""
        self._n_runs += 1
        if run.state != "complete" or run.value is None or not worker_seconds:
            return
        if run.kind != "trial":
            self._confirmed.append((worker_seconds, run.epochs))
            return
        leaders = self._leaders.setdefault(run.arm, [])
        loss = self._scheduler.objective.loss(run.value)
        bisect.insort(leaders, (loss, worker_seconds, run.epochs))
        del leaders[self._config.confirm.finalists :]

    def trial_seconds(self, n_epochs: int) -> float:
        """Returns a worker's time for a whole trial of the search."""
        scheduler = self._scheduler
        seconds = scheduler.worker_seconds + _PRIOR_EPOCHS * self._guess
        per_epoch = seconds / (scheduler.n_epochs_trained + _PRIOR_EPOCHS)
        return per_epoch * n_epochs * scheduler.dataset.n_folds_per_run

    def seconds_for(self, n_runs: float, n_epochs: int) -> float:
        """Returns the time for whole runs like the finalists, which may be slower than most."""
        timed = self._timed_finalists()
        run_seconds = fmean(seconds for seconds, _ in timed) if timed else None
        return self._spread(n_runs, run_seconds or self.trial_seconds(n_epochs))

    def seconds_for_epochs(self, total_epochs: float, n_epochs: int) -> float:
        """Is `seconds_for`, given the sum of the runs' epochs."""
        timed = self._timed_finalists()
        run_epochs = max((epochs for _, epochs in timed), default=n_epochs)
        return self.seconds_for(total_epochs / run_epochs, n_epochs)

    def _timed_finalists(self) -> list[tuple[float, float]]:
        leaders = [leader[1:] for arm in self._leaders.values() for leader in arm]
        return self._confirmed or leaders

    def _spread(self, n_runs: float, run_seconds: float) -> float:
        n_folds = self._scheduler.dataset.n_folds_per_run
        n_turns = math.ceil(n_runs * n_folds / self._scheduler.executor.n_workers)
        return _MARGIN * n_turns * run_seconds / n_folds
