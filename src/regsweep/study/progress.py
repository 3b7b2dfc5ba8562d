"""Shows how far a study has come: a live bar on a terminal, and plain lines elsewhere."""

import time
from collections import Counter
from typing import Self

from rich.progress import BarColumn, Progress, TextColumn

from ..analysis.wording import format_duration, format_score
from ..results.runs import Run
from ..scoring.objective import Objective
from .terminal import PLAIN_SECONDS, Terminal


class ProgressDisplay:
    """Counts runs and epochs, and estimates the time left from the epochs that are planned.

    Args:
        n_trials: None if the search goes on for as long as there is time.
        planned: The epochs of the search, and those of all that follows it.
        deadline: By the monotonic clock.
    """

    def __init__(
        self,
        terminal: Terminal,
        objective: Objective,
        n_trials: int | None,
        planned: tuple[float, float],
        deadline: float,
    ) -> None:
        self._terminal = terminal
        self._objective = objective
        self._n_trials = n_trials
        self._deadline = deadline
        self._n_planned = sum(planned)
        self._n_per_trial = planned[0] / n_trials if n_trials else 0
        self._epochs: dict[str, int] = {}
        self._n_done = 0
        self._n_recalled = 0
        self._ended: Counter[str] = Counter()
        self._ended_names: set[str] = set()
        self._best: float | None = None
        self._started = time.monotonic()
        self._printed = self._started
        self._bar = Progress(
            BarColumn(bar_width=16),
            TextColumn("{task.description}", markup=False),
            console=terminal.console,
            transient=True,
            refresh_per_second=4,
            disable=not terminal.console.is_terminal,
        )
        self._task = self._bar.add_task("starting", total=1)

    def __enter__(self) -> Self:
        if not self._bar.disable:
            self._bar.start()
        return self

    def __exit__(self, *error: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def update(self, run: Run, *, is_recalled: bool) -> None:
        """Takes in a run's latest state. A recalled one comes from the disk, not from training."""
        self._count(run)
        now = time.monotonic()
        if is_recalled:
            self._n_recalled = self._n_done
            self._started = now
        seconds_left = self._seconds_left(now)
        if not self._bar.disable:
            spent = now - self._started
            share = spent / (spent + seconds_left) if seconds_left else 0
            self._bar.update(self._task, completed=share, description=self._status(seconds_left))
        elif now - self._printed > PLAIN_SECONDS:
            self._printed = now
            self._terminal.say(self._status(seconds_left))

    def _count(self, run: Run) -> None:
        self._n_done += run.epochs - self._epochs.get(run.name, 0)
        self._epochs[run.name] = run.epochs
        # A run ends a second time if it is trained again for its weights.
        if run.state == "running" or run.name in self._ended_names:
            return
        self._ended_names.add(run.name)
        self._ended[run.kind] += 1
        if run.kind != "trial":
            return
        self._n_planned += run.epochs - self._n_per_trial  # its guess gives way to fact
        if run.state == "complete" and run.value is not None:
            scores = [run.value] if self._best is None else [self._best, run.value]
            self._best = min(scores, key=self._objective.loss)

    def _seconds_left(self, now: float) -> float | None:
        if self._n_done <= self._n_recalled:
            return None
        pace = (now - self._started) / (self._n_done - self._n_recalled)
        return max(1, min(pace * (self._n_planned - self._n_done), self._deadline - now))

    def _status(self, seconds_left: float | None) -> str:
        parts = [f"trials {self._ended['trial']}"]
        if self._n_trials:
            parts[0] += f"/{self._n_trials}"
        if self._ended["confirmation"]:
            parts.append(f"confirmed {self._ended['confirmation']}")
        if self._ended["variant"]:
            parts.append(f"runs for effects {self._ended['variant']}")
        if self._best is not None:
            parts.append(f"best {self._objective.name} {format_score(self._best)}")
        if seconds_left:
            parts.append(f"about {format_duration(seconds_left)} left")
        return ", ".join(parts)
