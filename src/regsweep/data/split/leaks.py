"""Looks in the training rows for columns that nearly give the target away."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..description import shorten
from ..source import Source
from ..table.rows import Words, as_numbers, each_column

_MAX_ROWS = 10_000
_MIN_ROWS = 20
_MAX_LINEAR_COLUMNS = 300
_ALONE = 0.97
_TOGETHER = 0.999
_ADVICE = "if that is not known when predicting, leave it out (data.drop)"


@dataclass(frozen=True)
class Leaks:
    """As in `DataDescription`."""

    sentences: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()


def find_leaks(source: Source, train: np.ndarray, copies: np.ndarray | None) -> Leaks:
    """Names the columns that do so alone, or else a linear combination that does."""
    # Shuffled, so that ties sort at random.
    sample = np.random.default_rng(0).permutation(train)[:_MAX_ROWS]
    if copies is not None:  # they agree with each other whatever the column
        sample = sample[~pd.Series(copies[sample]).duplicated().to_numpy()]
    rows = source.take(sample)
    y = source.y[sample]
    if len(y) < _MIN_ROWS or not np.ptp(y):
        return Leaks()
    if isinstance(rows, np.ndarray):
        names = [f"x[:, {i}]" for i in range(rows.shape[1])]
    else:
        names = rows.names
    columns = dict(zip(names, each_column(rows), strict=True))
    # For these, the cure is another split.
    for name in (source.time_column, *(each.column for each in source.reading.dependences)):
        columns.pop(str(name), None)
        if isinstance(rows, np.ndarray):
            columns.pop(f"x[:, {str(name).removeprefix('column')}]", None)
    is_regression = source.reading.task == "regression"
    alone = [
        name for name, values in columns.items() if _explained(values, y, is_regression) >= _ALONE
    ]
    if alone:
        each = "each of " if len(alone) > 1 else ""
        return _name(f"the target nearly follows from {each}", alone, source)
    numbers = {name: values for name, values in columns.items() if isinstance(values, np.ndarray)}
    together = _linear_terms(numbers, y) if is_regression else []
    if together:
        return _name("the target is nearly a linear combination of ", together, source)
    return Leaks()


def _name(finding: str, names: list[str], source: Source) -> Leaks:
    droppable = tuple(name for name in names if name in source.reading.columns)
    return Leaks((f"{finding}{shorten(names, 5)}; {_ADVICE}",), droppable)


def _explained(values: np.ndarray | Words, y: np.ndarray, is_regression: bool) -> float:
    """Estimates the share of the target's variation that any function of one column explains.

    In the order of such a column, neighbouring rows have nearly the same target.
    """
    ordered = y[np.argsort(as_numbers(values), kind="stable")]
    if is_regression:
        return 1 - np.square(np.diff(ordered)).mean() / (2 * y.var())
    counts = np.bincount(y)
    n_by_chance = len(y) - np.square(counts).sum() / len(y)
    n_needless = np.count_nonzero(np.diff(ordered)) - (np.count_nonzero(counts) - 1)
    return 1 - n_needless / n_by_chance if n_by_chance >= _MIN_ROWS / 2 else 0.0


def _linear_terms(columns: dict[str, np.ndarray], y: np.ndarray) -> list[str]:
    if not 0 < len(columns) <= min(_MAX_LINEAR_COLUMNS, len(y) // 3):
        return []
    x = pd.DataFrame(columns).replace([np.inf, -np.inf], np.nan)
    complete = x.notna().all(axis=1).to_numpy()
    # Filled-in blanks would hide an exact sum, so they are the last resort.
    if complete.sum() >= max(_MIN_ROWS, 3 * len(columns)) and np.ptp(y[complete]):
        x, y = x[complete], y[complete]
    standard = ((x - x.mean()) / x.std()).replace([np.inf, -np.inf], np.nan).fillna(0).to_numpy()
    target = (y - y.mean()) / y.std()
    weights = np.linalg.lstsq(standard, target, rcond=1e-9)[0]
    if np.square(standard @ weights - target).mean() > 1 - _TOGETHER:
        return []
    return [name for name, weight in zip(columns, weights, strict=True) if abs(weight) > 0.02]
