"""What a sweep and a comparison both say of an arm."""

from typing import Any, Literal

from ..core.record import Record
from ..scoring.objective import Objective

Verdict = Literal["better", "unclear", "worse"]


class Difference(Record):
    """One arm's test score minus another's, with its confidence interval.

    Attributes:
        row_error: The standard error that the test rows would leave with any number of seeds.
    """

    mean: float
    low: float
    high: float
    covers: Literal["seeds and test rows", "seeds", "test rows"]
    row_error: float | None = None

    def verdict(self, objective: Objective) -> Verdict:
        ends = objective.loss(self.low), objective.loss(self.high)
        if max(ends) < 0:
            return "better"
        return "worse" if min(ends) > 0 else "unclear"


class Choice(Record):
    """An arm's best setting, chosen on validation data.

    Attributes:
        trial: The trial that it comes from. `params` differ from that trial's if a regulariser
            was dropped or added afterwards.
        search_value: The trial's validation score in the search, which is optimistic.
        validation: Its mean validation score over `runs`.
        runs: The names of its confirmation runs or, without confirmation, of its trial.
        test: Each metric's mean over those single networks.
        test_by_seed: The study's metric on the test rows, for each of `runs`.
    """

    arm: str
    trial: int
    params: dict[str, Any]
    search_value: float
    validation: float
    runs: tuple[str, ...]
    test: dict[str, float]
    test_by_seed: tuple[float, ...]


class Current(Choice):
    """A user's LightningModule as it is written.

    Attributes:
        difference: The best settings that the search found, minus these. Those are the recommended
            settings, unless they did not clearly beat these on the validation rows.
    """

    difference: Difference | None
    verdict: Verdict | None
