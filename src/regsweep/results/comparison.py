"""summary.json of `regsweep compare`."""

from typing import Any, Literal

from pydantic import Field

from ..core.record import Record
from ..scoring.objective import Objective
from .scores import Choice, Difference, Verdict

RowVerdict = Verdict | Literal["same"]


def judge_row(difference: Difference, objective: Objective) -> RowVerdict:
    return "same" if difference.low == difference.high == 0 else difference.verdict(objective)


class Row(Record):
    """One arm, at one value of the varied key.

    Attributes:
        at: That value; None if no key is varied.
        of: The arm whose networks this one tests in another way, if it trains none itself.
        best: None, like all that follows, if none of the arm's trials came through.
        mean: Of the test metric over the `n` fresh seeds. `spread` is its standard deviation over
            them. An ensemble has n = 1, and no spread.
        low: With `high`, the 95% interval of that mean, over seeds and test rows.
        difference: From the reference arm at the same value, paired by seed and row. None for
            the reference itself.
        verdict: On that difference. Never "better" if a regulariser was idle.
        idle: The keys of the arm's limits, such as max-norm, that never changed a weight.
        no_better_than: An arm with only some of its regularisers, which it did not clearly beat.
        across: Its difference from the same arm at the first value, on the same test rows.
        changes: Where its value's study differs from the first value's, by dotted key.
        probes: Further measurements of its networks, such as the share of zero weights, by name.
        probe_intervals: The 95% interval over seeds, for each probe that is a mean over them.
        tuned: The values that the search chose.
    """

    arm: str
    at: Any = None
    of: str | None = None
    n_trials: int
    best: Choice | None = None
    n: int = 0
    mean: float | None = None
    spread: float | None = None
    low: float | None = None
    high: float | None = None
    difference: Difference | None = None
    verdict: RowVerdict | None = None
    idle: tuple[str, ...] = ()
    no_better_than: str | None = None
    across: Difference | None = None
    verdict_across: RowVerdict | None = None
    changes: dict[str, Any] = Field(default_factory=dict)
    probes: dict[str, float] = Field(default_factory=dict)
    probe_intervals: dict[str, tuple[float, float]] = Field(default_factory=dict)
    tuned: dict[str, Any] = Field(default_factory=dict)


class Comparison(Record):
    """Arms that were tuned on equal budgets, and tested on the same fresh seeds.

    Attributes:
        over: The key whose values the arms were repeated over, if any.
        level: The confidence of each difference's interval. By Bonferroni's rule, all hold
            together with 95%.
        level_across: The same for the differences between values, if there are any.
    """

    metric: str
    higher_is_better: bool
    reference: str
    over: str | None
    level: float
    rows: list[Row]
    stopped_at: dict[str, int] | None = None
    level_across: float | None = None
