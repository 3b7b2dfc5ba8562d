"""Keeps the workers busy with what the search wants next.

Tasks say which members should reach which epoch, and decide by the members' progress alone. A
member's bits do not depend on its cohort, so the scheduler may group whoever happens to wait.
"""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Hashable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from ..config.member import Member
from ..core.errors import InputError, RegsweepError
from ..results.members import MemberStore
from ..scoring.objective import Objective
from ..trainers.jobs import JOB_SECONDS, Job, TrainingData, TrainJob
from ..trainers.progress import Progress
from ..trainers.pruning import Rung
from .base import Executor, Failure
from .cohorts import CohortNeeds

_MOST_LOST_WORKERS = 3  # a member whose worker has died this often is taken to be the cause
_POLL_SECONDS = 0.5

Result = TypeVar("Result")


@dataclass(frozen=True)
class TrainingGoal:
    """A member should reach an epoch. Lower priorities go first; `bars` is `TrainJob`'s."""

    member: Member
    until: int
    priority: float
    bars: tuple[Rung, ...] = ()


# Yields what it goals now, and is resumed whenever anything may have changed.
Task = Generator[list[TrainingGoal], None, Result]


class Scheduler:
    def __init__(
        self,
        executor: Executor,
        store: MemberStore,
        dataset: TrainingData,
        objective: Objective,
        cohort_needs: Callable[[Member], CohortNeeds],
        scratch: Path,
    ) -> None:
        self.executor = executor
        self.store = store
        self.dataset = dataset
        self.objective = objective
        self.shared = executor.share(dataset, scratch / "dataset")
        self.n_epochs_trained = 0
        self.worker_seconds = 0.0
        self.job_seconds = JOB_SECONDS
        self._seconds: defaultdict[str, float] = defaultdict(float)
        self._begun: dict[Future[Any], float] = {}
        self._find_needs = cohort_needs
        self._progress: dict[str, Progress] = {}
        self._needs: dict[str, CohortNeeds] = {}
        self._running: dict[Future[Any], list[Member]] = {}
        self._size_limits: dict[str, int] = {}
        self._n_lost_workers: Counter[str] = Counter()

    def progress(self, member: Member) -> Progress:
        if member.key not in self._progress:
            self._progress[member.key] = self.store.progress(member.key)
        return self._progress[member.key]

    def release(self, member: Member) -> None:
        """Frees the memory held for a member that no task will ask about again."""
        self._progress.pop(member.key, None)
        self._needs.pop(member.key, None)
        self._seconds.pop(member.key, None)

    def seconds_spent(self, member: Member) -> float:
        """Returns the workers' time that this command has put into a member."""
        return self._seconds.get(member.key, 0.0)

    def seconds_under_way(self) -> float:
        """Returns the workers' time in the jobs that have not yet returned."""
        now = time.monotonic()
        return sum(now - begun for begun in self._begun.values())

    def restore_weights(self, member: Member) -> None:
        """Lets a finished member whose weights were not kept be wanted, and trained, again."""
        if self.store.load(member).state is None:
            self._progress[member.key] = Progress()

    def run(self, tasks: Sequence[Task[Result]]) -> list[Result]:
        """Runs tasks side by side, and returns what they return."""
        results: dict[int, Result] = {}
        while True:
            goals = []
            for index, task in enumerate(tasks):
                if index in results:
                    continue
                try:
                    goals += next(task)
                except StopIteration as end:
                    results[index] = end.value
            if len(results) == len(tasks):
                return [results[index] for index in range(len(tasks))]
            self._dispatch(goals)
            for future in list(self._running)[: self.executor.n_workers]:  # the rest wait in line
                self._begun.setdefault(future, time.monotonic())
            for future in wait(self._running, _POLL_SECONDS, FIRST_COMPLETED).done:
                self._begun.pop(future, None)
                self._collect(self._running.pop(future), future.result())

    def call(self, jobs: Sequence[Job], shared: Any) -> list[Any]:
        """Runs jobs that do not train. Any failure but a lost worker's ends the sweep."""
        futures = [self.executor.submit(job, shared) for job in jobs]
        results = []
        for job, future in zip(jobs, futures, strict=True):
            result = future.result()
            for _ in range(_MOST_LOST_WORKERS):
                if isinstance(result, Failure) and result.is_lost:
                    result = self.executor.submit(job, shared).result()
            if isinstance(result, Failure):
                raise (
                    InputError(result.reason)
                    if result.is_explained
                    else RegsweepError(result.reason)
                )
            results.append(result)
        return results

    def _group(self, goals: list[TrainingGoal]) -> list[list[TrainingGoal]]:
        """Sorts the goals of idle members into groups that may be trained together."""
        busy = {member.key for members in self._running.values() for member in members}
        groups: dict[Hashable, list[TrainingGoal]] = {}
        for goal in sorted(goals, key=lambda goal: goal.priority):
            member = goal.member
            if member.key in busy:
                continue
            if member.key not in self._needs:
                self._needs[member.key] = self._find_needs(member)
            stretch = (self.progress(member).epochs, goal.until)
            name = (self._needs[member.key].key, stretch, self._size_limits.get(member.key))
            groups.setdefault(name, []).append(goal)
        return list(groups.values())

    def _dispatch(self, goals: list[TrainingGoal]) -> None:
        groups = self._group(goals)
        n_workers = self.executor.n_workers
        # One job more than there are workers waits in line, so none idles while the driver thinks.
        while groups and len(self._running) <= n_workers:
            group = min(groups, key=lambda group: group[0].priority)
            size = self._next_size(group, len(groups), n_workers)
            self._submit(group[:size])
            del group[:size]
            groups = [group for group in groups if group]

    def _next_size(self, group: list[TrainingGoal], n_groups: int, n_workers: int) -> int:
        key = group[0].member.key
        most = self._size_limits.get(key) or self._needs[key].best_size(self.executor.device)
        n_idle = n_workers - len(self._running)
        n_cohorts = max(math.ceil(len(group) / most), math.ceil(n_idle / n_groups))
        if n_cohorts > 1 and n_groups == 1:
            # With nothing else to do, a worker would idle through the last cohort.
            n_cohorts += -n_cohorts % n_workers
        return math.ceil(len(group) / n_cohorts)

    def _submit(self, goals: list[TrainingGoal]) -> None:
        snapshots = [self.store.load(goal.member) for goal in goals]
        # Members whose tensors have gone start again; they must not join others in mid-run.
        self._progress |= {snapshot.member.key: snapshot.progress for snapshot in snapshots}
        cohort = tuple(s for s in snapshots if s.progress.epochs == snapshots[0].progress.epochs)
        job = TrainJob(cohort, goals[0].until, self.objective, self.job_seconds, goals[0].bars)
        self._running[self.executor.submit(job, self.shared)] = [
            snapshot.member for snapshot in cohort
        ]

    def _collect(self, members: list[Member], result: Any) -> None:
        if not isinstance(result, Failure):
            for snapshot in result:
                self.n_epochs_trained += (
                    snapshot.progress.epochs - self.progress(snapshot.member).epochs
                )
                self.worker_seconds += snapshot.seconds
                self._seconds[snapshot.member.key] += snapshot.seconds
                self.store.save(snapshot)
                self._progress[snapshot.member.key] = snapshot.progress
                self._n_lost_workers.pop(snapshot.member.key, None)
        elif result.is_fatal:
            raise RegsweepError(result.reason)
        elif len(members) > 1:
            # Halving isolates a member that raises, and fits a cohort that ran out of memory.
            self._size_limits |= {member.key: len(members) // 2 for member in members}
        else:
            key = members[0].key
            self._n_lost_workers[key] += 1
            if not result.is_lost or self._n_lost_workers[key] >= _MOST_LOST_WORKERS:
                # Not saved: the cause may lie with the machine, so a later run tries again.
                self._progress[key] = Progress(status="failed", error=result.reason)
