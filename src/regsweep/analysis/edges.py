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
    """Looks at the baseline too, since one that is tuned badly flatters the winner."""
    config = evidence.study.config
    for side, space in zip(
        evidence.sides, (config.space, without_regularisers(config.space)[0]), strict=False
    ):
        for key, dimension in space.dimensions.items():
            value = side.choice.params[key]
            if not isinstance(dimension, Range) or (dimension.or_off and is_off(key, value)):
                continue
            end = _nearby_end(key, dimension, value)
            if end and (further := _move_outward(config, key, dimension, end)) is not None:
                has_own_low = (
                    end == "low"
                    and side is evidence.baseline
                    and dimension.baseline_low is not None
                )
                field = "baseline_low" if has_own_low else end
                yield Edge(side.name, key, value, end, f"space.{key}.{field}={further:g}")


def _nearby_end(key: str, dimension: Range, value: float) -> str | None:
    inside = max(value, dimension.low)  # a whole number may have been rounded down
    low, high, at = (
        math.log(x) if dimension.log else x for x in (dimension.low, dimension.high, inside)
    )
    position = (at - low) / (high - low)
    end = "low" if position <= _EDGE else "high" if position >= 1 - _EDGE else None
    # Beyond a regulariser's weak end lies "off", which the search could have chosen.
    return None if dimension.or_off and end == weak_end(key) else end


def _move_outward(config: Config, key: str, dimension: Range, end: str) -> float | None:
    """Returns a new end that the config accepts, or None if the range already ends where the setting does."""
    low, high = dimension.low, dimension.high
    old, sign = (high, 1) if end == "high" else (low, -1)
    for share in (0.5, 0.25, 0.1, 0.02):
        new = (
            old * min(10, (high / low) ** share) ** sign
            if dimension.log
            else old + sign * share * (high - low)
        )
        new = round(new) if dimension.integer else float(f"{new:.2g}")
        if sign * (new - old) <= 0 or new < 0 <= low:
            continue
        try:
            config.with_values({key: new})
        except InputError:
            continue
        return new
    return None
