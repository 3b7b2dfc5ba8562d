"""The runs' latest states, and when each is worth writing."""

import threading
import time
from dataclasses import dataclass

from ..results.runs import Run

# A run in training waits as long as it has lived, within these seconds. So a short one is
# written once, and a long one rarely.
_SHORTEST_WAIT = 5.0
_LONGEST_WAIT = 60.0


@dataclass(frozen=True)
class TimedRun:
    """A run's latest state, and when it was first and last announced, in seconds since 1970."""

    run: Run
    first: float
    latest: float


class Backlog:
    """Safe to fill on one thread and to empty on another."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.latest: dict[str, TimedRun] = {}
        self._wanted: set[str] = set()
        self._due: dict[str, float] = {}

    def add(self, run: Run, now: float | None = None, *, is_wanted: bool = True) -> None:
        """Notes a run's state. Of one that is not wanted yet, only the times will be asked for."""
        now = time.time() if now is None else now
        with self._lock:
            first = self.latest[run.name].first if run.name in self.latest else now
            self.latest[run.name] = TimedRun(run, first, now)
            if not is_wanted:
                return
            self._wanted.add(run.name)
            if run.state == "running":
                wait = min(max(now - first, _SHORTEST_WAIT), _LONGEST_WAIT)
                self._due.setdefault(run.name, now + wait)
            else:
                self._due[run.name] = 0

    def take_due(self, now: float | None = None) -> list[TimedRun]:
        now = time.time() if now is None else now
        with self._lock:
            names = [name for name, due in self._due.items() if due <= now]
            for name in names:
                del self._due[name]
            return [self.latest[name] for name in names]

    def reopen(self) -> None:
        """Makes every run due again, for when it is unknown what has arrived."""
        with self._lock:
            self._due = {name: 0.0 for name in self.latest if name in self._wanted} | self._due
