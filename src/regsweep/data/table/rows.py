"""Holds parsed rows by column. A DataFrame of thousands of columns is slow to take rows from."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

CELLS_PER_BATCH = 250_000


@dataclass(frozen=True)
class Words:
    """A category's cells, as in a `pandas.Categorical`. A blank is the category ""."""

    categories: np.ndarray
    codes: np.ndarray

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> "Words":
        return Words(self.categories, self.codes[rows])


@dataclass(frozen=True)
class ParsedRows:
    """A table's inputs. Like an array of (rows, columns), it is indexed by row.

    Attributes:
        columns: `Words` for a category, else float64.
    """

    names: list[str]
    columns: list[Any]
    ndim = 2

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), len(self.columns)

    def __len__(self) -> int:
        return len(self.columns[0])

    def __getitem__(self, rows: Any) -> "ParsedRows":
        return ParsedRows(self.names, [values[rows] for values in self.columns])


def each_column(rows: ParsedRows | np.ndarray) -> Iterator[Any]:
    """Yields `Words` for a category, else float64."""
    if isinstance(rows, ParsedRows):
        yield from rows.columns
        return
    step = max(1, CELLS_PER_BATCH // max(1, len(rows)))
    for start in range(0, rows.shape[1], step):
        yield from np.array(rows[:, start : start + step].T, np.float64, order="C")


def as_numbers(values: Any) -> np.ndarray:
    """Returns a column as numbers that are equal where its cells are."""
    return values if isinstance(values, np.ndarray) else values.codes
