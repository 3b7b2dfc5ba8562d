"""Successive halving."""

import bisect


class Rung:
    """A point in training at which only the best share of the trials so far goes on.

    Trials are judged in the order of their numbers, each against those before it. So the first round is pruned too,
    the order in which workers finish does not count, and a longer search leaves every earlier decision as it was.
    """

    def __init__(self, fraction: float, keep: float) -> None:
        self._fraction, self._keep = fraction, keep
        self._losses: list[float] = []

    def epoch(self, n_epochs: int) -> int:
        return max(1, round(self._fraction * n_epochs))

    def admits(self, loss: float) -> bool:
        """Records a trial's loss, and says whether the trial goes on. A tie goes to the earlier trial."""
        n_better = bisect.bisect_right(self._losses, loss)
        self._losses.insert(n_better, loss)
        return n_better < max(1, round(self._keep * len(self._losses)))
