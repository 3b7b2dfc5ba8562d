"""Counts the cells to predict that a model cannot use, and refuses a column of little else."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..table.column import MOST_KNOWN_STRAYS, Column, ParsedColumn
from ..table.periods import is_new_period, period_form
from .features import CategoryEncoding, DateEncoding, Encoding, NumberEncoding

# Chance explains more unusable cells than training had, unless it has less than e^-12.
_SURPRISE = 12.0
# Any column may have this share by accident, so that a request of a few odd rows is answered.
_LEAST_USUAL_SHARE = 0.05
_MANY_CELLS = 10
_DATE_MARGIN_S = 30 * 365 * 86_400.0
_BLANK, _STRAY, _UNSEEN, _FAR, _LATER = "blank", "stray", "unseen", "far", "later"


@dataclass(frozen=True)
class Expectation:
    """What training saw in one column.

    Attributes:
        unusable_share: Of the training cells, those that were blank, stray, or of a lone level.
        low: A number below this, or above `high`, is in other units or from another column.
        least: So is a positive number below this.
        lone_share: Of the filled training cells, those of a lone level.
        period_form: How the levels are written, if they are periods. Later rows bring new ones.
        centre: The median, and `scale` the interquartile range.
    """

    column: Column
    unusable_share: float
    has_blanks: bool
    levels: frozenset[str] = frozenset()
    low: float = -math.inf
    high: float = math.inf
    least: float = 0.0
    lone_share: float = 0.0
    period_form: str | None = None
    centre: float = 0.0
    scale: float = 1.0


def expect(column: Column, encodings: Sequence[Encoding]) -> Expectation:
    """Takes the column's encoding in each fold."""
    words = [encoding for encoding in encodings if isinstance(encoding, CategoryEncoding)]
    if words:
        levels = frozenset(level for encoding in words for level in encoding.levels)
        counts = dict(zip(words[0].levels, words[0].counts, strict=True))
        n_usable = sum(counts.values()) - counts.get("", 0)
        return Expectation(
            column,
            1 - n_usable / words[0].n_rows,
            "" in levels,
            levels,
            lone_share=1 - n_usable / max(1, words[0].n_rows - counts.get("", 0)),
            period_form=period_form(column.name, levels),
        )
    trends = [each.trend if isinstance(each, DateEncoding) else each for each in encodings]
    numbers = [encoding for encoding in trends if isinstance(encoding, NumberEncoding)]
    blank_share = max(encoding.blank_share for encoding in numbers)
    lowest = min(encoding.low for encoding in numbers)
    highest = max(encoding.high for encoding in numbers)
    low, high = _widen(lowest, highest, column.kind)
    is_positive = column.kind == "number" and 0 < lowest < highest
    return Expectation(
        column,
        blank_share,
        blank_share > 0,
        low=low,
        high=high,
        least=lowest / 20 if is_positive else 0.0,
        centre=numbers[0].centre,
        scale=numbers[0].scale,
    )


def _widen(low: float, high: float, kind: str) -> tuple[float, float]:
    """Leaves room around training's range for drift, as of prices, years and counters."""
    if kind == "date":
        margin = max(high - low, _DATE_MARGIN_S)
        return low - margin, high + margin
    if low == high:
        return -math.inf, math.inf
    margin = max(high - low, abs(low) / 4, abs(high) / 4)
    if low > high / 20 > 0:  # numbers that keep clear of zero do not shrink twentyfold
        return max(low - margin, low / 20), high + margin
    return low - margin, high + margin


class CellTally:
    """The unusable cells in one column of one input, which may come in parts."""

    def __init__(self, expected: Expectation) -> None:
        self.expected = expected
        self.n_rows = 0
        self._counts = Counter[str]()
        self._examples: dict[str, str] = {}
        self._n_garbled = 0

    def add(self, parsed: ParsedColumn) -> None:
        self.n_rows += len(parsed.values)
        if self.expected.column.kind == "category":
            self._add_words(parsed)
        else:
            self._add_numbers(parsed)

    @property
    def n_unusable(self) -> int:
        return self._counts.total() - self._counts[_LATER]

    def is_unusable(self, n_columns: int) -> bool:
        """Says whether the column is largely unusable, where training's was not."""
        if self._n_garbled > self.n_rows / 2:
            return True
        n_wrong = self._counts[_STRAY] + self._counts[_FAR]
        if n_wrong >= max(_MANY_CELLS, (self.n_rows - self._counts[_BLANK]) / 2):
            return True
        n_filled = self.n_rows - self._counts[_BLANK]
        if _is_excess(self._counts[_UNSEEN], n_filled, self.expected.lone_share, n_columns):
            return True
        return _is_excess(self.n_unusable, self.n_rows, self.expected.unusable_share, n_columns)

    def describe(self, *, with_usual_blanks: bool) -> str | None:
        """Returns a sentence that counts the unusable cells, if there are any."""
        if not self._counts.total():
            return None
        column = self.expected.column
        kind = f"list of {column.length} numbers" if column.kind == "list" else column.kind
        causes = {
            _STRAY: f"no {kind}",
            _UNSEEN: "of a level that the model has not learnt",
            _LATER: "of a period that training did not cover",
            _FAR: "far outside the training values",
        }
        parts = [
            f"{self._say_count(fault)} {cause}, such as `{self._examples[fault]}`"
            for fault, cause in causes.items()
            if self._counts[fault]
        ]
        n_usual = 2 * self.expected.unusable_share * self.n_rows + 3
        is_usual = self.expected.has_blanks and self._counts[_BLANK] <= n_usual
        if self._counts[_BLANK] == self.n_rows and not column.known_strays:
            is_usual &= self.expected.unusable_share**self.n_rows > math.exp(-_SURPRISE)
        if self._counts[_BLANK] and (with_usual_blanks or not is_usual):
            parts.append(f"{self._say_count(_BLANK)} blank")
        if not parts:
            return None
        cells = "cell" if self.n_rows == 1 else "cells"
        return f"column {column.name}: of {self.n_rows:,} {cells}, {', and '.join(parts)}"

    def _say_count(self, fault: str) -> str:
        return "1 is" if self._counts[fault] == 1 else f"{self._counts[fault]:,} are"

    def _add_words(self, parsed: ParsedColumn) -> None:
        levels = parsed.values.categories.tolist()
        counts = np.bincount(parsed.values.codes, minlength=len(levels)).tolist()
        for level, count in zip(levels, counts, strict=True):
            if not level:
                self._counts[_BLANK] += count
            elif level not in self.expected.levels:
                form = self.expected.period_form
                is_later = form and is_new_period(level, form, self.expected.levels)
                self._count(_LATER if is_later else _UNSEEN, count, level)

    def _add_numbers(self, parsed: ParsedColumn) -> None:
        expected = self.expected
        # A list is judged by its first number.
        numbers = parsed.values if parsed.values.ndim == 1 else parsed.values[:, 0]
        is_far = (numbers < expected.low) | (numbers > expected.high)
        if expected.least:
            is_far |= (numbers > 0) & (numbers < expected.least)
        if not (is_far | np.isnan(numbers)).any():
            return
        known = expected.column.known_strays
        strays = [text for text in parsed.strays if text not in known]
        self._counts[_BLANK] += int(np.isnan(numbers).sum()) - len(strays)
        if strays:
            self._count(_STRAY, len(strays), strays[0])
        if len(known) < MOST_KNOWN_STRAYS:
            self._n_garbled += _count_with_digits(strays)
        far = numbers[is_far]
        if len(far):
            self._count(_FAR, len(far), _show(far[0], expected.column.kind))

    def _count(self, fault: str, count: int, example: str) -> None:
        self._counts[fault] += count
        self._examples.setdefault(fault, "".join(filter(str.isprintable, example[:40])))


def _is_excess(count: int, n_cells: int, usual: float, n_columns: int) -> bool:
    """Says whether half the cells or more are faulty beyond the usual share, and not by chance."""
    if usual >= 0.5 or count < max(1, n_cells * (1 + usual) / 2):
        return False
    surprise = n_cells * _divergence(count / n_cells, max(usual, _LEAST_USUAL_SHARE))
    return surprise > _SURPRISE + math.log(n_columns)


def _count_with_digits(texts: Iterable[str]) -> int:
    """A cell such as `1.2 kg` has a value that would be lost, unlike one such as `unknown`."""
    return sum(any(map(str.isdigit, text)) for text in texts)


def _show(number: float, kind: str) -> str:
    if kind == "date" and abs(number) < 1e17:
        return str(np.datetime64(int(number), "s").astype("datetime64[D]"))
    return f"{number:g}"


def _divergence(share: float, usual: float) -> float:
    """Returns the Kullback-Leibler divergence D. In n cells, the share has a chance below e^-nD."""
    divergence = share * math.log(share / usual)
    if share < 1:
        divergence += (1 - share) * math.log((1 - share) / (1 - usual))
    return divergence
