"""What every reader hands on: parsed rows and their targets, not yet split or encoded."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .description import Reading
from .encode.base import Encodable, Encoder

# Where a row came from: the main file, which we split, or the user's validation or test file.
MAIN, VAL, TEST = 0, 1, 2


@dataclass(frozen=True)
class Source:
    """All rows of all files.

    Attributes:
        y: (rows,), as in `Dataset`.
        origin: (rows,). MAIN, VAL or TEST.
        fit: Fits an encoder on some of `rows`.
        groups: int64, (rows,). Rows with one number stay on one side of every split.
        times: (rows,). Later rows validate and test what earlier rows train.
        time_column: The column of a table that `times` come from.
    """

    reading: Reading
    rows: Encodable
    y: np.ndarray
    origin: np.ndarray
    fit: Callable[[Any], Encoder]
    groups: np.ndarray | None = None
    times: np.ndarray | None = None
    time_column: str | None = None

    def take(self, positions: np.ndarray) -> Encodable:
        return self.rows[positions]


@dataclass(frozen=True)
class Copies:
    """The repeats among all rows.

    Attributes:
        units: Rows with equal inputs share a number. None if they need not be kept together.
        n_duplicates: Rows of the main file that repeat an earlier one, target included.
    """

    units: np.ndarray | None = None
    n_duplicates: int = 0
    notes: tuple[str, ...] = ()


def origins(lengths: dict[int, int]) -> np.ndarray:
    """Returns `Source.origin` for files of these lengths, laid end to end."""
    return np.repeat(np.array(list(lengths), np.int8), list(lengths.values()))
