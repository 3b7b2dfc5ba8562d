"""An axis: a range of numbers, with slots at its ends for what is no number, such as "off"."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..scoring.objective import Objective

# A number lies on the range, and text names a slot.
Place = float | str

_PADDING = 0.05
_OUTLIER_SPREADS = 3
_OFF_SCALE = "off scale"


@dataclass(frozen=True)
class Axis:
    """An axis without a range consists of slots alone, and so shows categories."""

    label: str = ""
    span: tuple[float, float] | None = None
    log: bool = False
    whole: bool = False
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    has_ticks: bool = True

    def locate(self, place: Place, length: float, slot_size: float) -> float:
        """Returns the distance of a place from the start of an axis of this length."""
        start, end = self.extent(length, slot_size)
        if isinstance(place, str):
            if place in self.before:
                return start * (self.before.index(place) + 0.5) / len(self.before)
            return end + (length - end) * (self.after.index(place) + 0.5) / len(self.after)
        assert self.span
        low, high = map(self._scale, self.span)
        share = (self._scale(place) - low) / (high - low)
        return start + (end - start) * min(max(share, -50), 50)

    def _scale(self, value: float) -> float:
        return math.log(max(value, 1e-300)) if self.log else value

    def extent(self, length: float, slot_size: float) -> tuple[float, float]:
        """Returns where the range starts and ends."""
        n_slots = len(self.before) + len(self.after)
        size = min(slot_size, length / (n_slots + 3)) if self.span else length / max(1, n_slots)
        return size * len(self.before), length - size * len(self.after)

    def ticks(self, n_most: int) -> list[tuple[Place, str]]:
        """Returns the slots and at most so many round numbers, each with its label."""
        numbers: list[tuple[Place, str]] = []
        if self.span and self.has_ticks:
            values = _log_ticks(*self.span, n_most) if self.log else []
            if len(values) < 2:
                values = _linear_ticks(*self.span, n_most, self.whole)
            numbers = [(value, format_tick(value)) for value in values]
        return [
            *((slot, slot) for slot in self.before),
            *numbers,
            *((slot, slot) for slot in self.after),
        ]


def span_of(values: Iterable[float], log: bool = False) -> tuple[float, float]:
    """Returns a range that holds the finite values, with a little room at both ends."""
    shown = [value for value in values if math.isfinite(value) and (value > 0 or not log)]
    numbers = [math.log(value) if log else value for value in shown] or [0.0]
    low, high = min(numbers), max(numbers)
    if high - low > 1e-9 * abs(high):
        room = (high - low) * _PADDING
    elif log:
        room = 1.0
    else:
        room = abs(high) / 10 or 1.0
    return (math.exp(low - room), math.exp(high + room)) if log else (low - room, high + room)


@dataclass(frozen=True)
class ScoreAxis:
    """An axis of scores. A few very bad ones share a slot, and do not squash the rest."""

    axis: Axis
    objective: Objective
    worst_loss: float

    @classmethod
    def fit(
        cls, label: str, scores: Sequence[float], objective: Objective, lanes: Sequence[str] = ()
    ) -> "ScoreAxis":
        """`lanes` are further slots, beyond the bad end."""
        losses = np.array(
            [objective.loss(score) for score in scores if math.isfinite(score)] or [0.0]
        )
        best, middle = np.quantile(losses, [0, 0.75], method="lower")
        kept = losses
        if len(losses) >= 6 and middle > best:
            kept = losses[losses <= middle + _OUTLIER_SPREADS * (middle - best)]
        shown = [objective.loss(loss) for loss in kept.tolist()]
        log = min(shown) > 0 and max(shown) > 10 * min(shown)
        slots = tuple(lanes)
        if len(kept) < len(scores):
            slots = (_OFF_SCALE, *slots)
        if objective.higher_is_better:
            axis = Axis(label, span_of(shown, log), log, before=slots[::-1])
        else:
            axis = Axis(label, span_of(shown, log), log, after=slots)
        return cls(axis, objective, kept.max())

    def place(self, score: float) -> Place:
        return score if self.objective.loss(score) <= self.worst_loss else _OFF_SCALE


def format_tick(value: float) -> str:
    if value and not 1e-3 <= abs(value) < 1e7:
        mantissa, exponent = f"{value:.5e}".split("e")
        return f"{float(mantissa):g}e{int(exponent)}"
    return f"{value:,.8g}"


def _linear_ticks(low: float, high: float, n_most: int, whole: bool) -> list[float]:
    rough = max((high - low) / n_most, 1 if whole else 0)
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    return [
        float(f"{index * step:.12g}")
        for index in range(math.ceil(low / step), math.floor(high / step) + 1)
    ]


def _log_ticks(low: float, high: float, n_most: int) -> list[float]:
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for factors in ((1, 2, 3, 5), (1, 2, 5), (1, 3), (1,)):
        values = [float(f"{factor}e{power}") for power in powers for factor in factors]
        values = [value for value in values if low <= value <= high]
        if len(values) <= n_most:
            return values
    return values[:: math.ceil(len(values) / n_most)]
