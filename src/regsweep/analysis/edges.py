"""Finds chosen values at the edge of their range, where the best one may lie outside it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from ..config import Config
from ..config.baseline import without_regularisers
from ..config.catalogue import is_off, weak_end
from ..config.space import Range
from ..core.errors import InputError
from .evidence import Evidence

# The share of a range, at either end, that counts as its edge.
_EDGE = 0.05


@dataclass(frozen=True)
class Edge:
    owner: str
    key: str
    value: float
    end: str
    override: str


def find_edges(evidence: Evidence) -> Iterator[Edge]:
    """Looks at the baseline too, since one that is tuned badly flatters the regularisers."""
    config = evidence.study.config
    for side in evidence.sides:
        if side is evidence.current:
            continue
        is_baseline = side is evidence.baseline
        space = without_regularisers(config.space)[0] if is_baseline else config.space
        for key, dimension in space.dimensions.items():
            value = side.choice.params.get(key)
            if not isinstance(dimension, Range) or not isinstance(value, int | float):
                continue
            if is_off(key, value) and (dimension.or_off or value < dimension.low):
                continue
            end = _nearby_end(key, dimension, value)
            if end is None:
                continue
            further = _move_outward(config, key, dimension, end)
            if further is None:
                continue
            field = end
            if is_baseline and end == "low" and dimension.baseline_low is not None:
                field = "baseline_low"
            yield Edge(side.name, key, value, end, f"space.{key}.{field}={further:g}")


def _nearby_end(key: str, dimension: Range, value: float) -> str | None:
    scale = math.log if dimension.log else float
    inside = max(value, dimension.low)  # a whole number may have been rounded down
    start = scale(dimension.low)
    position = (scale(inside) - start) / (scale(dimension.high) - start)
    if _EDGE < position < 1 - _EDGE:
        return None
    end = "low" if position <= _EDGE else "high"
    # Beyond a regulariser's weak end lies "off", which the search could have chosen.
    return None if dimension.or_off and end == weak_end(key) else end


def _move_outward(config: Config, key: str, dimension: Range, end: str) -> float | None:
    """Returns a new end that the config accepts, or None if the setting allows no wider range."""
    low, high = dimension.low, dimension.high
    old = high if end == "high" else low
    sign = 1 if end == "high" else -1
    for share in (0.5, 0.25, 0.1, 0.02):
        if dimension.log:
            new = old * min(10, (high / low) ** share) ** sign
        else:
            new = old + sign * share * (high - low)
        new = round(new) if dimension.integer else float(f"{new:.2g}")
        if sign * (new - old) <= 0 or new < 0 <= low:
            continue
        try:
            config.with_values({key: new})
        except InputError:
            continue
        return new
    return None
