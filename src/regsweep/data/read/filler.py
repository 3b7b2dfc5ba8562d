"""Drops the rows of a table that are no data."""

import re

import numpy as np
import pandas as pd

from ...core.errors import InputError
from ..table.batches import stack_columns
from ..table.cells import as_text, fold
from ..table.lists import NESTED

_TOTAL = re.compile(r"(grand )?(totals?|sum):?")


def without_filler(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Drops blank rows, repeats of the header, and a last row of totals. The index is kept."""
    is_data = np.ones(len(table), bool)
    is_data[_rows_like(table, [""] * table.shape[1])] = False
    is_data[_rows_like(table, list(table.columns))] = False
    if not is_data.any():
        raise InputError("the table has no rows of data; point data.path to one with rows in it")
    if not is_data.all():
        table = table[is_data]
    name, label = next(table.iloc[-1].dropna().items())
    if _TOTAL.fullmatch(fold(label)) and (table[name] == label).sum() == 1:
        notes.append(f"the last row, `{label}`, is taken for totals and left out")
        return table.iloc[:-1]
    return table


def _rows_like(table: pd.DataFrame, texts: list[str]) -> np.ndarray:
    """Looks at ever more columns, in the ever fewer rows that still match."""
    rows = np.arange(len(table))
    wanted = np.array(texts, object)
    start = 0
    while len(rows) and start < len(texts):
        stop = 4 * start + 1
        is_like = np.ones(len(rows), bool)
        for positions, cells in stack_columns(table.iloc[rows, start:stop]):
            found = _texts_of(cells).reshape(len(positions), -1)
            is_like &= (found == wanted[start:stop][positions, None]).all(axis=0)
        rows = rows[is_like]
        start = stop
    return rows


def _texts_of(cells: pd.Series) -> np.ndarray:
    if isinstance(cells.iloc[0], NESTED):  # slow to spell out
        return np.where(cells.isna(), "", "[...]").astype(object)
    return as_text(cells).fillna("").str.strip().to_numpy(object)
