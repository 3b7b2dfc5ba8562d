"""Maps between a space's values and points: from 0 to 1 for a range, and an index for a choice.

A regulariser that may be off gives the weak end of its range to "off". That keeps it one ordered
dimension, which a sampler learns from far fewer trials than a switch and a conditional value.
"""

import math
from typing import Any

import numpy as np

from ...config import OFF
from ...config.catalogue import is_off, regulariser_of, weak_end
from ...config.space import Choices, Dimension, Range, Space

Point = dict[str, float]

_OFF_SHARE = 0.25


def decode(key: str, dimension: Dimension, position: float) -> Any:
    if isinstance(dimension, Choices):
        return dimension.choices[int(position)]
    if dimension.or_off:
        position = (position - _start_of_range(key)) / (1 - _OFF_SHARE)
        if not 0 <= position <= 1:
            return OFF[regulariser_of(key)]
    return _interpolate(dimension, position)


def encode(key: str, dimension: Dimension, value: Any) -> float | None:
    """Returns the position of a value, or None if the dimension does not hold it."""
    if isinstance(dimension, Choices):
        return dimension.choices.index(value) if value in dimension.choices else None
    if dimension.or_off and is_off(key, value):
        return _OFF_SHARE / 2 if weak_end(key) == "low" else 1 - _OFF_SHARE / 2
    if not isinstance(value, int | float) or not dimension.low <= value <= dimension.high:
        return None
    low, high, value = (
        math.log(x) if dimension.log else x for x in (dimension.low, dimension.high, value)
    )
    position = (value - low) / (high - low)
    if dimension.or_off:
        return position * (1 - _OFF_SHARE) + _start_of_range(key)
    return position


def _start_of_range(key: str) -> float:
    return _OFF_SHARE if weak_end(key) == "low" else 0


def _interpolate(dimension: Range, position: float) -> float:
    low, high = dimension.low, dimension.high
    value = low * (high / low) ** position if dimension.log else low + (high - low) * position
    # Four digits are more than matter, and can be read and typed.
    return round(value) if dimension.integer else min(max(float(f"{value:.4g}"), low), high)


def decode_point(space: Space, point: Point) -> dict[str, Any]:
    """Returns the point's values, without those whose condition fails."""
    values = {key: decode(key, found, point[key]) for key, found in space.dimensions.items()}
    return space.active(values)


def recipe_points(space: Space) -> list[Point]:
    """Returns the distinct recipes as points. A value outside the space is left to the sampler."""
    points: list[Point] = []
    for recipe in space.recipes:
        values = OFF | recipe
        positions = {
            key: encode(key, dim, values[key])
            for key, dim in space.dimensions.items()
            if key in values
        }
        point = {key: position for key, position in positions.items() if position is not None}
        if point and point not in points:
            points.append(point)
    return points


def count_recipes(space: Space, sampler: str) -> int:
    """Returns how many of a search's first trials are recipes."""
    return 0 if sampler == "grid" else len(recipe_points(space))


def grid_values(key: str, dimension: Dimension) -> list[Any]:
    if isinstance(dimension, Choices):
        return dimension.choices
    values = dict.fromkeys(
        _interpolate(dimension, float(x)) for x in np.linspace(0, 1, dimension.points)
    )
    if dimension.or_off:
        return [OFF[regulariser_of(key)], *values]
    return list(values)


def grid_point(space: Space, index: int) -> Point:
    """Returns one node. A golden-ratio stride visits each once, and spreads a short visit out."""
    axes = {key: grid_values(key, dimension) for key, dimension in space.dimensions.items()}
    size = math.prod(map(len, axes.values()))
    stride = size * 618_034 // 1_000_000
    while math.gcd(stride, size) != 1:
        stride += 1
    node = index * stride % size
    point = {}
    for key, values in axes.items():
        node, place = divmod(node, len(values))
        point[key] = encode(key, space.dimensions[key], values[place]) or 0
    return point
