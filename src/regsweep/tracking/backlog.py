"""The runs' latest states, and when each is worth writing."""

import threading
import time
from dataclasses import dataclass

from ..results.runs import Run

# A run in training waits as long as it has lived, within these seconds: a short one is written once, a long one rarely.
_SHORTEST_WAIT, _LONGEST_WAIT = 5.0, 60.0


@dataclass(frozen=True)
class News:
    """A run's latest state, with the times of its first and its latest announcement, in seconds since 1970."""

    run: Run
    first: float
    latest: float


class Backlog:
    """Safe to fill on one thread and to empty on another."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.news: dict[str, News] = {}
        self._due: dict[str, float] = {}

    def add(self, run: Run, now: float | None = None) -> None:
        now = time.time() if now is None else now
        with self._lock:
            first = self.news[run.name].first if run.name in self.news else now
            self.news[run.name] = News(run, first, now)
            if run.state == "running":
                self._due.setdefault(
                    run.name, now + min(max(now - first, _SHORTEST_WAIT), _LONGEST_WAIT)
                )
            else:
                self._due[run.name] = 0

    def take_due(self, now: float | None = None) -> list[News]:
        now = time.time() if now is None else now
        with self._lock:
            names = [name for name, due in self._due.items() if due <= now]
            for name in names:
                del self._due[name]
            return [self.news[name] for name in names]

    def reopen(self) -> None:
        """Makes every run due again, for when it is unknown what has arrived."""
        with self._lock:
            self._due = dict.fromkeys(self.news, 0.0) | self._due
