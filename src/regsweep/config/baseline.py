"""The baseline: the same search, with every regulariser off."""

from typing import Any

from .catalogue import OFF, OPTIONS, REGULARISERS
from .space import Dimension, Range, Space


def without_regularisers(space: Space) -> tuple[Space, dict[str, Any]]:
    """Returns the space of every other key, and the values that switch the regularisers off."""
    held = {}
    for key, dimension in space.dimensions.items():
        if dimension.baseline is not None:
            held[key] = dimension.baseline
    searched = space.without([*REGULARISERS, *OPTIONS, *held]).dimensions
    dimensions = {key: _for_baseline(dimension) for key, dimension in searched.items()}
    return Space(dimensions=dimensions, recipes=space.recipes).given(held), OFF | held


def _for_baseline(dimension: Dimension) -> Dimension:
    if isinstance(dimension, Range) and dimension.baseline_low is not None:
        return dimension.model_copy(update={"low": dimension.baseline_low})
    return dimension
