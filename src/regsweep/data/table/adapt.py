"""Reads rows to predict that are written in another way than the training rows were."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ...core.errors import InputError
from .batches import stack_columns
from .cells import as_text, is_text
from .column import Column
from .dates import ORDERS, find_order, find_unix_form
from .numerals import NumberFormat

# With less of a column to show another way of writing, those cells are taken for strays.
_LEAST_SHARE = 0.1
# The cells that are numbers only if this is the decimal mark.
_PROOFS = {
    ",": r"^[^,]*,(\d{1,2}|\d{4,})\D{0,2}$|^\D{0,2}(0|\d{4,}|[\d.]+\.\d{3}),\d+\D{0,2}$",
    ".": r"^[^.]*\.(\d{1,2}|\d{4,})\D{0,2}$|^\D{0,2}(0|\d{4,}|[\d,]+,\d{3})\.\d+\D{0,2}$",
}
_OTHER_MARK = {".": ",", ",": "."}
_BLANKED_BY_PANDAS = ("na", "n/a", "nan", "-nan", "null", "none", "<na>", "#na", "#n/a")


def adapt_columns(
    columns: Sequence[Column], rows: pd.DataFrame, date_format: str = "auto", decimal: str = "auto"
) -> list[Column]:
    """Returns the columns with the order of dates and the decimal mark that these rows have.

    What the rows do not show, and the arguments do not say, stays as in training.
    """
    if decimal not in ("auto", *_OTHER_MARK):
        raise InputError(f"data.decimal={decimal}: it should be a point or a comma")
    marks = _find_marks(columns, rows) if decimal == "auto" else {}
    adapted = []
    for column in columns:
        if column.kind == "date":
            form = _date_format(column, rows[column.name], date_format)
            column = replace(column, date_format=form)
        mark = marks.get(column.name, decimal)
        if column.kind == "number" and mark != "auto":
            numbers = NumberFormat(mark, _OTHER_MARK[mark], column.numbers.has_durations)
            column = replace(column, numbers=numbers)
        adapted.append(column)
    return adapted


def _date_format(column: Column, values: pd.Series, told: str) -> str:
    if told == "%s":
        return find_unix_form(values) or column.date_format
    if told != "auto":
        return told
    trained = column.date_format
    if "%" in trained and not trained.startswith(("%d", "%m")):
        return trained  # 24/01/31 would seem to start with the day
    shown = find_order(values, _LEAST_SHARE if trained in ORDERS else 0.0)
    if shown == "auto" or trained.startswith("%d" if shown == "day_first" else "%m"):
        return trained
    return shown


def _find_marks(columns: Sequence[Column], rows: pd.DataFrame) -> dict[str, str]:
    """Returns the decimal mark of each column of text that shows one, or whose neighbours do."""
    is_written = [
        column.kind == "number" and is_text(dtype)
        for column, dtype in zip(columns, rows.dtypes, strict=True)
    ]
    written = rows.loc[:, is_written].head(1000)
    names = written.columns.tolist()
    marks = {}
    for positions, cells in stack_columns(written):
        texts = as_text(cells).str.strip()
        commas, points = (
            texts.str.match(_PROOFS[mark]).to_numpy(bool).reshape(len(positions), -1).sum(axis=1)
            for mark in ",."
        )
        for index in np.flatnonzero(np.abs(commas - points) > _LEAST_SHARE * len(written)):
            marks[names[positions[index]]] = "," if commas[index] > points[index] else "."
    if len(set(marks.values())) != 1:
        return marks
    (shown,) = set(marks.values())
    trained = {column.name: column.numbers.decimal for column in columns}
    # A mark that a column had in training is no sign of a change in those that had the other.
    is_changed = all(trained[name] != shown for name in marks)
    return {name: shown for name in names if is_changed or trained[name] == shown}


def refuse_lost_digits(column: Column, values: pd.Series) -> None:
    """Refuses numbers in place of codes that differ only in their zeros."""
    if values.dtype.kind in "iuf" and values.notna().any():
        raise InputError(
            f"column {column.name} holds numbers, but has codes that differ only in their zeros, "
            "as 1.1 and 1.10 do; give them as text, as with pandas.read_csv(..., dtype=str)"
        )


def restore_blanked(name: str, values: pd.Series, levels: Collection[str]) -> str | None:
    """Returns the level, such as NA, that a category's NaNs must have been before pandas read it.

    Raises:
        InputError: They could as well have been blanks, or another such level.
    """
    blanked = [level for level in levels if level.casefold() in _BLANKED_BY_PANDAS]
    if not blanked or not values.isna().any():
        return None
    texts = as_text(values)
    if texts.isin([""]).any() or texts.str.upper().isin(list(map(str.upper, blanked))).any():
        return None  # pandas would have left none of these
    if len(blanked) > 1 or "" in levels:
        raise InputError(
            f"column {name}: NaN could be a blank or the value {blanked[0].upper()}; read the rows "
            'with pandas.read_csv(..., keep_default_na=False), or give a blank as ""'
        )
    return blanked[0]
