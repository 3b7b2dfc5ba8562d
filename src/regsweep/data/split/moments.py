"""Finds the columns of a table that may say when each row was recorded."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

_TIME_NAME = re.compile(
    r"(?i)^(t|time|day|week|month|year|period|step|tick)$|(^|[\W_])(date|datetime|timestamp|ts|at)$"
)
_CALENDAR = ("year", "month", "week", "day")
_MOST_IN_A_YEAR = 366
# From 1990 to 2060: Unix time in seconds down to nanoseconds; and from 1900, as 20240131.
_STAMP_RANGES = (*((6.3e8 * unit, 2.9e9 * unit) for unit in (1, 1e3, 1e6, 1e9)), (1.9e7, 2.061e7))


class Moments(NamedTuple):
    """A column to split by, and the time of each row.

    Attributes:
        times: Finer than `column_times` where further columns hold the month or the day.
    """

    name: str
    column_times: np.ndarray
    times: np.ndarray
    is_date: bool


def find_moments(columns: Mapping[str, tuple[str, Any]]) -> Iterator[Moments]:
    """Takes each column's kind and cells. Dates come first."""
    parts = _calendar_parts(columns)
    names = [
        name
        for name, (kind, values) in columns.items()
        if kind == "date" or (kind == "number" and (_TIME_NAME.search(name) or _are_stamps(values)))
    ]
    for name in sorted(names, key=lambda name: (columns[name][0] != "date", name.casefold())):
        kind, values = columns[name]
        if name in parts[1:] or np.isfinite(values).mean() < 0.9:
            continue
        times = values
        if name in parts:
            for part in parts[1:]:
                times = times * (_MOST_IN_A_YEAR + 1) + columns[part][1]
        yield Moments(name, values, times, is_date=kind == "date")


def _calendar_parts(columns: Mapping[str, tuple[str, Any]]) -> list[str]:
    """Returns the columns that make up one date, the coarsest first."""
    numbers = {name.casefold(): name for name, (kind, _) in columns.items() if kind == "number"}
    parts: list[str] = []
    for name in filter(None, map(numbers.get, _CALENDAR)):
        values = columns[name][1]
        values = values[np.isfinite(values)]
        if len(values) and np.ptp(values) and (not parts or values.max() <= _MOST_IN_A_YEAR):
            parts.append(name)
    return parts


def _are_stamps(values: np.ndarray) -> bool:
    first = values[0]
    for low, high in _STAMP_RANGES:
        if low < first < high and np.all((values > low) & (values < high)):
            return high > 1e8 or bool(np.all((values % 100 <= 31) & (values % 10_000 < 1300)))
    return False
