"""Successive halving that gives a trial the benefit of the doubt while its score still moves."""

import bisect
from collections.abc import Sequence

import numpy as np

# Times the median's. A trial that is blowing up would otherwise look the most hopeful of all.
_MOST_MOVEMENT = 2


class Rung:
    """A point in training at which only the best share of the trials so far goes on.

    Trials are judged in the order of their numbers, each against those before it. So the first
    round is pruned too, the order in which workers finish does not count, and a longer search
    leaves every earlier decision as it was.

    Strong dropout is still improving at a rung, and a high rate is still noisy; both tend to win
    late. So each loss is lowered by `leeway` times its curve's recent movement, and that of the
    trial being judged by twice as much. A trial that ranks high enough without that goes on too.
    """

    def __init__(self, fraction: float, keep: float, leeway: float) -> None:
        self._fraction = fraction
        self._keep = keep
        self._leeway = leeway
        self._losses: list[float] = []
        self._hopes: list[float] = []
        self._movements: list[float] = []

    def epoch(self, n_epochs: int) -> int:
        return max(1, round(self._fraction * n_epochs))

    def admits(self, loss: float, curve: Sequence[float]) -> bool:
        """Judges a trial, and then records it."""
        is_admitted = self.would_admit(loss, curve)
        self.record(loss, curve)
        return is_admitted

    def would_admit(self, loss: float, curve: Sequence[float]) -> bool:
        """Says whether a trial with this loss and curve goes on. Earlier trials win ties."""
        n_lower_losses = bisect.bisect_right(self._losses, loss)
        n_lower_hopes = bisect.bisect_right(self._hopes, loss - 2 * self._doubt(curve))
        n_places = max(1, round(self._keep * (len(self._losses) + 1)))
        return min(n_lower_losses, n_lower_hopes) < n_places

    def record(self, loss: float, curve: Sequence[float]) -> None:
        """Makes a trial one of those that later ones are judged against."""
        bisect.insort(self._losses, loss)
        bisect.insort(self._hopes, loss - self._doubt(curve))
        bisect.insort(self._movements, _movement(curve))

    def _doubt(self, curve: Sequence[float]) -> float:
        movement = _movement(curve)
        movements = sorted([*self._movements, movement])
        typical = movements[(len(movements) - 1) // 2]
        return self._leeway * min(movement, _MOST_MOVEMENT * typical)


def _movement(curve: Sequence[float]) -> float:
    """Returns the mean change from one epoch to the next, over the later half of a curve."""
    steps = np.abs(np.diff(curve[max(0, len(curve) // 2 - 1) :]))
    return float(steps.mean()) if len(steps) else 0.0
