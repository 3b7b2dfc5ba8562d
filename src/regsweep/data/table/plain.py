"""Recognises the commonest column, which holds nothing but plain numbers, many at a time."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .batches import MOST_STACKED_ROWS, stack_columns
from .cells import Spelling, as_text

# With a leading zero it may be a code.
_PLAIN = r"-?(0|[1-9][0-9]*)([.,][0-9]+)?([eE][+-]?[0-9]+)?"
_COULD_BE_THOUSANDS = r"-?[1-9][0-9]{0,2}[.,][0-9]{3}"


@dataclass(frozen=True)
class PlainNumbers:
    """A column of plain numbers and blanks.

    Attributes:
        examples: A number in each way that the cells use a point or comma. None unless it is text.
    """

    kind: str
    examples: tuple[str, ...] | None


def sample_cells(values: pd.Series) -> pd.Series:
    """Returns the cells by which a column is judged: all of a short one, and some of a long one."""
    if len(values) > MOST_STACKED_ROWS:
        values = values.dropna()
    if len(values) <= MOST_STACKED_ROWS:
        return values
    chosen = np.random.default_rng(0).choice(len(values), MOST_STACKED_ROWS, replace=False)
    return values.iloc[np.sort(chosen)]


def find_plain_numbers(table: pd.DataFrame, spelling: Spelling) -> dict[str, PlainNumbers]:
    """Takes columns of numbers or of text. Those that it leaves out need a closer look."""
    found = {}
    names = table.columns.tolist()
    for positions, cells in stack_columns(table):
        if cells.dtype.kind in "biuf":
            numbers = cells.to_numpy(np.float64, na_value=np.nan).reshape(len(positions), -1)
            verdicts: list[PlainNumbers | None] = [
                PlainNumbers(kind, None) for kind in _kinds(numbers)
            ]
        else:
            cells = sample_cells(cells) if len(positions) == 1 else cells
            verdicts = _judge_text(as_text(cells), len(positions), spelling)
        for position, verdict in zip(positions, verdicts, strict=True):
            if verdict:
                found[names[position]] = verdict
    return found


def _kinds(numbers: np.ndarray) -> list[str]:
    is_binary = ((numbers == 0) | (numbers == 1) | np.isnan(numbers)).all(axis=1)
    return np.where(is_binary, "boolean", "number").tolist()


def _judge_text(cells: pd.Series, n_columns: int, spelling: Spelling) -> list[PlainNumbers | None]:
    def by_column(flags: pd.Series | np.ndarray) -> np.ndarray:
        return np.asarray(flags, bool).reshape(n_columns, -1)

    cells = cells.str.strip()
    is_plain = cells.str.fullmatch(_PLAIN).to_numpy(bool)
    if not is_plain.any():
        return [None] * n_columns
    is_known = is_plain.copy()
    is_known[~is_plain] = spelling.words(cells[~is_plain]) == ""
    cells = cells.where(is_plain)
    numbers = cells.str.replace(",", ".").astype("Float64").to_numpy(np.float64, na_value=np.nan)
    numbers = np.where(np.isin(numbers, spelling.missing_numbers), np.nan, numbers)
    has_point = by_column(cells.str.contains(".", regex=False))
    has_comma = by_column(cells.str.contains(",", regex=False))
    is_unclear = by_column(cells.str.fullmatch(_COULD_BE_THOUSANDS))
    uses: dict[str, Any] = {
        "0.5": (has_point & ~is_unclear).any(axis=1),
        "1.234": (has_point & is_unclear).any(axis=1),
        "0,5": (has_comma & ~is_unclear).any(axis=1),
        "1,234": (has_comma & is_unclear).any(axis=1),
    }
    has_short = by_column(cells.str.contains(r"\.[1-9]$")).any(axis=1)
    has_needless_zero = by_column(cells.str.contains(r"\.0*[1-9][0-9]*0$")).any(axis=1)
    may_be_versions = has_short & has_needless_zero
    is_settled = np.asarray(by_column(is_known).all(axis=1) & ~may_be_versions)
    verdicts: list[PlainNumbers | None] = []
    for column, kind in enumerate(_kinds(numbers.reshape(n_columns, -1))):
        examples = tuple(example for example, is_used in uses.items() if is_used[column])
        verdicts.append(PlainNumbers(kind, examples) if is_settled[column] else None)
    return verdicts
