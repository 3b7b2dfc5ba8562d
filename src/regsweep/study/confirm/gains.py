"""How much better one setting validates than another on the same seeds, and if that matters."""

import math
from dataclasses import dataclass
from statistics import fmean, stdev

from ...scoring.intervals import t_quantile
from ...scoring.margins import NEGLIGIBLE, size_of_error
from ...scoring.objective import Objective
from .finalists import Finalist

# As shares of the error: a gain below the first is nothing however steady it is, and one above
# the second is worth keeping however noisy.
_NOTHING = 0.001
_WORTH_KEEPING = 0.1


@dataclass(frozen=True)
class Gain:
    """Positive if the first setting is the better one.

    Attributes:
        spread: The standard deviation of the gain between seeds.
        error: The size of the first setting's error.
    """

    mean: float
    spread: float
    n_seeds: int
    error: float

    @property
    def is_worth_keeping(self) -> bool:
        """Within two standard errors, the simpler setting wins."""
        noise = 2 * self.spread / math.sqrt(self.n_seeds)
        return self.mean > max(_NOTHING * self.error, min(noise, _WORTH_KEEPING * self.error))

    @property
    def is_negligible(self) -> bool:
        return abs(self.mean) <= NEGLIGIBLE * self.error

    @property
    def is_clear(self) -> bool:
        return self.mean > self.margin(self.n_seeds) and not self.is_negligible

    def margin(self, n_seeds: int, level: float = 0.95) -> float:
        """Returns half the width that its interval would have with so many seeds."""
        return t_quantile(n_seeds - 1, level) * self.spread / math.sqrt(n_seeds)


def measure_gain(first: Finalist, second: Finalist, objective: Objective) -> Gain:
    """Both must be qualified, and have two seeds or more."""
    pairs = zip(first.scores, second.scores, strict=True)
    gains = [objective.loss(other) - objective.loss(score) for score, other in pairs]
    return Gain(fmean(gains), stdev(gains), len(gains), size_of_error(first.validation, objective))
