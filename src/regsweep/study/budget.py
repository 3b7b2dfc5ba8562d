"""What a time limit decides. Each answer is recorded, so that resuming and replay agree."""

from collections.abc import Callable, Mapping

from ..results.runs import Run
from .clock import Clock


class Budget:
    """Without a clock, it gives the recorded answers, and otherwise those of unlimited time.

    Args:
        n_epochs: Those of a usual run.
        record: Stores all the decisions so far.
    """

    def __init__(
        self,
        clock: Clock | None = None,
        n_epochs: int = 1,
        decisions: Mapping[str, int] | None = None,
        record: Callable[[dict[str, int]], None] = lambda decisions: None,
    ) -> None:
        self.clock = clock
        self.n_epochs = n_epochs
        self._decisions = dict(decisions or {})
        self._record = record

    def decide(self, name: str, unlimited: int, choose: Callable[[Clock], int]) -> int:
        """Returns what was decided under this name, having decided it now if need be."""
        if name not in self._decisions and self.clock:
            self._decisions[name] = choose(self.clock)
            self._record(dict(self._decisions))
        return self._decisions.get(name, unlimited)

    def allows(self, name: str, n_epochs: float) -> bool:
        """Says whether optional training fits in the time left. `n_epochs` is summed over runs."""

        def fits(clock: Clock) -> int:
            return int(clock.seconds_for_epochs(n_epochs, self.n_epochs) <= clock.seconds_left())

        return bool(self.decide(name, unlimited=1, choose=fits))

    def observe(self, run: Run, worker_seconds: float) -> None:
        if self.clock:
            self.clock.observe(run, worker_seconds)
