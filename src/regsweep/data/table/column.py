"""A table's column: its kind, and how its cells are read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from ...core.errors import InputError
from .cells import PLAIN_NUMBER, Spelling, find_name
from .dates import parse_dates
from .numerals import NumberFormat

TRUTH = {"yes": 1.0, "y": 1.0, "t": 1.0, "1": 1.0, "no": 0.0, "n": 0.0, "f": 0.0, "0": 0.0}


@dataclass(frozen=True)
class Column:
    """Training and prediction both read cells through this, so they cannot disagree."""

    name: str
    kind: str
    spelling: Spelling = field(default_factory=Spelling)
    numbers: NumberFormat = field(default_factory=NumberFormat)
    date_format: str = "auto"

    def parse(self, values: pd.Series) -> np.ndarray | pd.Categorical:
        """Returns a category's words, or else float64 with NaN for blank and unreadable cells."""
        if self.kind == "category":
            return self.spelling.words(values)
        if self.kind == "date":
            return parse_dates(values, self.date_format)
        if self.kind == "boolean":
            words = self.spelling.words(values)
            meanings = [TRUTH.get(word.lower(), np.nan) for word in words.categories]
            truth = np.array(meanings)[words.codes]
            unread = np.isnan(truth)
            truth[unread] = self._parse_numbers(values[unread])
            return truth
        return self._parse_numbers(values)

    def _parse_numbers(self, values: pd.Series) -> np.ndarray:
        numbers = self.numbers.parse(values)
        for word in self.spelling.missing:
            if re.fullmatch(PLAIN_NUMBER, word):
                numbers[numbers == float(word)] = np.nan
        # One bit pattern each for NaN and zero.
        return np.where(np.isnan(numbers), np.nan, numbers + 0.0)

    @classmethod
    def from_json(cls, state: dict[str, Any]) -> Self:
        spelling = Spelling(
            tuple(state["spelling"]["missing"]), state["spelling"]["case_sensitive"]
        )
        return cls(
            state["name"],
            state["kind"],
            spelling,
            NumberFormat(**state["numbers"]),
            state["date_format"],
        )


def select(rows: pd.DataFrame, names: Sequence[str], where: str = "the rows") -> pd.DataFrame:
    """Returns the named columns, under those names and in that order."""
    present = [str(name) for name in rows.columns]
    exact = {name: position for position, name in reversed(list(enumerate(present)))}
    # With both `x` and `X` wanted, one must not stand in for the other.
    wanted = set(names)
    spare = ["" if name in wanted else name for name in present]
    positions = [exact[name] if name in exact else find_name(name, spare) for name in names]
    absent = [name for name, position in zip(names, positions, strict=True) if position is None]
    if absent:
        more = f" and {len(absent) - 10} more" if len(absent) > 10 else ""
        raise InputError(
            f"missing from {where}: column {', '.join(absent[:10])}{more}; "
            "add it, with blanks if need be"
        )
    return rows.iloc[:, positions].set_axis(list(names), axis=1)
