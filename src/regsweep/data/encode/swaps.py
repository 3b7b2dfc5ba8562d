"""Finds two columns of numbers, in rows to predict, that each hold the other's training values."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from ..table.column import ParsedColumn
from .features import quantiles
from .usable import Expectation

_FEWEST_ROWS = 10
_MOST_ROWS = 2000
_MOST_CELLS = 2_000_000
# Distances between medians, in training's interquartile ranges, before room is made for chance.
_NEAR, _APART = 0.2, 0.5
_MOST_MOVED = 4


class SwapFinder:
    """Keeps the first rows of one input, and compares their quartiles with training's."""

    def __init__(self, expectations: Sequence[Expectation]) -> None:
        self._places = [
            place for place, each in enumerate(expectations) if each.column.kind == "number"
        ]
        self._expected = [expectations[place] for place in self._places]
        self._room = min(_MOST_ROWS, _MOST_CELLS // max(1, len(self._places)))
        self._parts: list[np.ndarray] = []

    def add(self, parsed: Sequence[ParsedColumn]) -> None:
        if self._room and len(self._places) > 1:
            part = np.stack([parsed[place].values[: self._room] for place in self._places])
            self._parts.append(part)
            self._room -= part.shape[1]

    def find(self) -> list[tuple[str, str]]:
        """Returns the pairs of names, if swapping them back leaves every column as in training.

        Rows of one class or season move other columns too, and so are not taken for a swap.
        """
        if sum(part.shape[1] for part in self._parts) < _FEWEST_ROWS:
            return []
        cells = np.hstack(self._parts)
        counts = np.isfinite(cells).sum(axis=1)
        _, lower, medians, upper, _ = quantiles(cells).T

        def distance(given: int, trained: int) -> float:
            expected = self._expected[trained]
            return float(abs(medians[given] - expected.centre) / expected.scale)

        def chance(given: int) -> float:
            """About two standard errors of a median, or of the logarithm of a spread."""
            return 2 / math.sqrt(counts[given])

        def fits(given: int, trained: int) -> bool:
            ratio = (upper[given] - lower[given]) / self._expected[trained].scale
            has_spread = ratio > 0 and abs(math.log(ratio)) <= 2 * _NEAR + chance(given)
            return bool(has_spread) and distance(given, trained) <= _NEAR + chance(given)

        judged = np.flatnonzero(counts >= _FEWEST_ROWS).tolist()
        moved = [each for each in judged if distance(each, each) > _APART + 1.5 * chance(each)]
        if len(moved) > _MOST_MOVED:
            return []
        pairs = [(a, b) for a, b in combinations(moved, 2) if fits(a, b) and fits(b, a)]
        if {each for pair in pairs for each in pair} != set(moved):
            return []
        names = [expected.column.name for expected in self._expected]
        return [(names[a], names[b]) for a, b in pairs]
