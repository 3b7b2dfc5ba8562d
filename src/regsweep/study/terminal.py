"""What a person sees while a study runs: a live bar on a terminal, and plain lines elsewhere."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from ..analysis.wording import format_duration, format_score
from ..results.runs import Run
from ..scoring.objective import Objective

_PLAIN_SECONDS = 5.0


class Terminal:
    """Prints users' text as it is: never as markup."""

    def __init__(self, quiet: bool = False) -> None:
        self.console = Console(
            quiet=quiet, markup=False, highlight=False, emoji=False, soft_wrap=True
        )

    def say(self, *lines: str, style: str | None = None) -> None:
        for line in lines:
            self.console.print(line, style=style)

    @contextmanager
    def waiting(self, what: str) -> Iterator[Callable[[str], None]]:
        """Shows what a wait is for: by a clock on a terminal, and elsewhere in a line if it lasts.

        Yields:
            A function that rewords it.
        """
        columns = (
            SpinnerColumn(),
            TextColumn("{task.description}", markup=False),
            TimeElapsedColumn(),
        )
        clock = Progress(*columns, console=self.console, transient=True, refresh_per_second=4)
        task = clock.add_task(what, total=None)
        line = threading.Timer(_PLAIN_SECONDS, lambda: self.say(clock.tasks[0].description))
        start, stop = (
            (clock.start, clock.stop) if self.console.is_terminal else (line.start, line.cancel)
        )
        start()
        try:
            yield lambda words: clock.update(task, description=words)
        finally:
            stop()


class ProgressDisplay:
    """Counts runs and epochs, and estimates the time left from the epochs that are planned."""

    def __init__(
        self, terminal: Terminal, objective: Objective, n_trials: int, planned: tuple[float, float]
    ) -> None:
        self._terminal = terminal
        self._objective = objective
        self._n_trials = n_trials
        self._n_planned = sum(planned)
        self._n_per_trial = planned[0] / n_trials
        self._epochs: dict[str, int] = {}
        self._n_done = 0
        self._ended: Counter[str] = Counter()
        self._best: float | None = None
        self._started = self._printed = time.monotonic()
        self._n_resumed = 0
        console = terminal.console
        self._bar = Progress(
            BarColumn(bar_width=16),
            TextColumn("{task.description}", markup=False),
            console=console,
            transient=True,
            refresh_per_second=4,
            disable=not console.is_terminal,
        )
        self._task = self._bar.add_task("starting", total=self._n_planned)

    def __enter__(self) -> "ProgressDisplay":
        if not self._bar.disable:
            self._bar.start()
        return self

    def __exit__(self, *error: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def update(self, run: Run, is_recalled: bool) -> None:
        """Takes in a run's latest state. A recalled one comes from the disk, not from training."""
        self._n_done += run.epochs - self._epochs.get(run.name, 0)
        self._epochs[run.name] = run.epochs
        if is_recalled:
            self._n_resumed, self._started = self._n_done, time.monotonic()
        if run.state != "running":
            self._ended[run.kind] += 1
            if run.kind == "trial":  # its guess gives way to fact
                self._n_planned += run.epochs - self._n_per_trial
        if run.kind == "trial" and run.state == "complete" and run.value is not None:
            self._best = (
                run.value
                if self._best is None
                else min(self._best, run.value, key=self._objective.loss)
            )
        if not self._bar.disable:
            self._bar.update(
                self._task,
                completed=self._n_done,
                total=self._n_planned,
                description=self._status(),
            )
        elif time.monotonic() - self._printed > _PLAIN_SECONDS:
            self._printed = time.monotonic()
            self._terminal.say(self._status())

    def _status(self) -> str:
        parts = [f"trials {self._ended['trial']}/{self._n_trials}"]
        if self._ended["confirmation"]:
            parts.append(f"confirmed {self._ended['confirmation']}")
        if self._best is not None:
            parts.append(f"best {self._objective.name} {format_score(self._best)}")
        if self._n_done > self._n_resumed:
            pace = (time.monotonic() - self._started) / (self._n_done - self._n_resumed)
            parts.append(
                f"about {format_duration(max(1, pace * (self._n_planned - self._n_done)))} left"
            )
        return ", ".join(parts)
