"""Reads a column whose cells are lists of numbers of one length, such as embeddings."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from .cells import MISSING

_PUNCTUATION = str.maketrans("[](),", "     ")
NESTED = (list, tuple, np.ndarray, dict, set)


def find_nested(table: pd.DataFrame) -> set[str]:
    """Returns the columns whose first filled cell is a list or a mapping."""
    can_nest = [isinstance(dtype, np.dtypes.ObjectDType | pd.ArrowDtype) for dtype in table.dtypes]
    objects = table.loc[:, can_nest]
    cells = objects.to_numpy(object)
    firsts = cells[pd.notna(cells).argmax(axis=0), np.arange(cells.shape[1])]
    return {name for name, cell in zip(objects, firsts, strict=True) if isinstance(cell, NESTED)}


def common_length(cells: Iterable[object]) -> int:
    """Returns the length of nearly all these lists, or 0 if they vary or hold no numbers."""
    lengths = Counter(len(_numbers(cell)) for cell in cells)
    length, count = lengths.most_common(1)[0]
    return length if count >= 0.9 * lengths.total() else 0


def parse_lists(values: pd.Series, length: int) -> np.ndarray:
    """Returns float64, (rows, length), with NaN for each cell that is no such list."""
    matrix = np.full((len(values), length), np.nan)
    for row, cell in enumerate(values.tolist()):
        numbers = _numbers(cell)
        if len(numbers) == length:
            matrix[row] = numbers
    return matrix


def _numbers(cell: object) -> np.ndarray:
    """Takes a list, or the text that Python, NumPy or JSON writes for one."""
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "(")):
        words = cell.lower().translate(_PUNCTUATION).split()
        cell = ["nan" if word in MISSING or word == "none" else word for word in words]
    if not isinstance(cell, list | tuple | np.ndarray):
        return np.empty(0)
    try:
        is_ragged = isinstance(cell, np.ndarray) and cell.dtype == object  # as Parquet's matrices
        return np.asarray(list(cell) if is_ragged else cell, np.float64).ravel()
    except (TypeError, ValueError):
        return np.empty(0)
