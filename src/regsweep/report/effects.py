"""The chart of the effects. It is laid out by the browser, so its text keeps its size anywhere."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..analysis.answer import Answer
from .axes import Axis, span_of


@dataclass(frozen=True)
class IntervalRow:
    """A named interval. Its places are percentages of the chart's width."""

    name: str
    note: str
    verdict: str
    numbers: str
    low: float
    mean: float
    high: float


@dataclass(frozen=True)
class Intervals:
    """Intervals on one scale, on which zero lies at the percentage `zero`."""

    title: str
    caption: str
    rows: Sequence[IntervalRow]
    zero: float
    left: str
    right: str


def chart_effects(answer: Answer, *, higher_is_better: bool) -> Intervals | None:
    if not answer.effects:
        return None
    ends = [end for named in answer.effects for end in (named.effect.low, named.effect.high)]
    reach = max(map(abs, ends))
    # Both sides of zero get some room, so that both can be named.
    axis = Axis(span=span_of([-reach / 3, reach / 3, *ends]))

    def place(value: float) -> float:
        return round(axis.locate(value, length=100, slot_size=0), 1)

    rows = [
        IntervalRow(
            name=named.name,
            note=named.role,
            verdict=named.effect.verdict,
            numbers=named.numbers,
            low=place(named.effect.low),
            mean=place(named.effect.mean),
            high=place(named.effect.high),
        )
        for named in answer.effects
    ]
    left, right = ("hurts", "helps") if higher_is_better else ("helps", "hurts")
    caption = f"{answer.effects_title}. The intervals hold together with 95%."
    return Intervals("What each regulariser does", caption, rows, place(0), left, right)
