"""Decides what each column of a table is, and whether it can help."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ...config.data import DataConfig
from ...core.errors import InputError
from ..description import shorten
from .cells import MAYBE_MISSING, MISSING, Spelling, as_text, tidy
from .column import Column
from .dates import DATE_LIKE, ORDERS, parse_dates
from .numerals import NumberFormat, decimal_marks, readings

_SAMPLE_CELLS = 5_000
_BOOLEAN_SETS = ({"yes", "no", "1", "0"}, {"y", "n"}, {"t", "f"})
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid)$|^(index|unnamed: 0|__index_level_0__)$)|[a-z](ID|Id)$"
)


def spelling_of(config: DataConfig, missing: tuple[str, ...] = MISSING + MAYBE_MISSING) -> Spelling:
    """Returns the spelling that the config asks for."""
    literal = Spelling(missing=())
    more = [literal.word(tidy(text)) for text in config.missing]
    fewer = [literal.word(tidy(text)) for text in config.not_missing]
    words = [word for word in (*missing, *more) if word and word not in fewer]
    return Spelling(("", *words), config.case_sensitive)


@dataclass(frozen=True)
class ColumnDetector:
    """Looks at the main file alone, so that the user's validation and test files decide nothing."""

    table: pd.DataFrame
    config: DataConfig

    def column(self, name: str, kind: str | None = None) -> Column:
        """Returns how to read a column: as the given kind, or else as its cells suggest."""
        values = self.table[name]
        if values.dtype.kind == "M":
            return Column(name, kind or "date", self._spelling)
        if values.dtype.kind in "biuf":
            is_binary = values.dropna().astype(float).isin([0, 1]).all()
            return Column(name, kind or ("boolean" if is_binary else "number"), self._spelling)
        counts = self._sample(name)
        column = Column(name, kind or self._kind(counts), self._spelling)
        if column.kind == "category":
            return column
        if column.kind == "date":
            return replace(column, date_format=self._date_format(values))
        return replace(column, numbers=self._number_format(counts))

    def read_times(self, raw: pd.Series, kind: str | None = None) -> np.ndarray:
        """Returns the column `data.time` of all files as numbers. Every row needs one."""
        column = self.column(str(raw.name), kind)
        times = np.full(len(raw), np.nan)
        if column.kind != "category":
            times = np.asarray(column.parse(raw))
        is_unread = ~np.isfinite(times)
        if is_unread.any():
            raise InputError(
                f"data.time={raw.name}: {is_unread.sum():,} rows have no date or number, such as "
                f"`{raw[is_unread].iloc[0]}`; fill them in, or set data.date_format"
            )
        return times

    def doubt(self, column: Column) -> str | None:
        """Returns a note if a column was taken for a category though most cells are numbers."""
        counts = self._sample(column.name) if column.kind == "category" else {}
        words = [text for text in counts if not readings(text)]
        if not words or sum(counts[word] for word in words) > sum(counts.values()) / 2:
            return None
        return (
            f"{column.name} is mostly numbers, but is read as a category because of "
            f"{shorten(words, 3)} (data.types.{column.name}=number)"
        )

    @cached_property
    def _spelling(self) -> Spelling:
        return spelling_of(self.config)

    def _sample(self, name: str) -> dict[str, int]:
        """Counts the texts in some of a column's cells, blanks aside."""
        values = self.table[name].dropna()
        if len(values) > _SAMPLE_CELLS:
            values = values.iloc[
                np.sort(np.random.default_rng(0).choice(len(values), _SAMPLE_CELLS, replace=False))
            ]
        counts: dict[str, int] = {}
        for text in map(tidy, as_text(values).tolist()):
            counts[text] = counts.get(text, 0) + 1
        return {text: count for text, count in counts.items() if self._spelling.word(text)}

    def _kind(self, counts: dict[str, int]) -> str:
        if len(counts) < 20:
            words = {self._spelling.word(text).lower() for text in counts}
            if any(words <= known for known in _BOOLEAN_SETS):
                return "boolean"
        if _mostly(counts, [text for text in counts if readings(text)]):
            return "number"
        texts = pd.Series(
            [text for text in counts if "%" in self.config.date_format or DATE_LIKE.match(text)]
        )
        if _mostly(counts, texts.tolist()):
            dates = texts[
                ~np.isnan(parse_dates(texts, self._date_format(texts, on_a_tie=ORDERS[0])))
            ]
            if _mostly(counts, dates.tolist()):
                return "date"
        return "category"

    def _date_format(self, values: pd.Series, on_a_tie: str = "auto") -> str:
        if self.config.date_format != "auto":
            return self.config.date_format
        by_day, by_month = (np.isnan(parse_dates(values, order)).sum() for order in ORDERS)
        if by_day == by_month:
            return on_a_tie
        return "day_first" if by_day < by_month else "month_first"

    def _number_format(self, counts: dict[str, int]) -> NumberFormat:
        marked = [text for text in counts if "," in text or "." in text]
        marks = decimal_marks(marked) if self.config.decimal == "auto" else {self.config.decimal}
        if marked and not marks:
            marks = self._table_marks
        if len(marks) != 1:
            return NumberFormat()
        (decimal,) = marks
        other = "," if decimal == "." else "."
        is_grouped = any(other in text and decimal in readings(text) for text in marked)
        return NumberFormat(decimal, other if is_grouped else "")

    @cached_property
    def _table_marks(self) -> set[str]:
        """The decimal marks of all numeric columns, for one whose own cells could go either way."""
        samples = (
            self._sample(name) for name in self.table if self.table[name].dtype.kind not in "biufM"
        )
        return {
            mark
            for counts in samples
            if self._kind(counts) == "number"
            for mark in decimal_marks(counts)
        }


def _mostly(counts: dict[str, int], fitting: list[str]) -> bool:
    """Says whether the other cells are strays: few, or a few fixed words among many values."""
    share = sum(counts[text] for text in fitting) / max(1, sum(counts.values()))
    return share >= 0.9 or (len(counts) - len(fitting) <= 3 and len(fitting) > 10)


def has_id_name(name: str) -> bool:
    return _ID_NAME.search(name) is not None


def why_useless(name: str, kind: str, values: np.ndarray | pd.Categorical) -> str | None:
    """Returns why a parsed column cannot help a model, if it cannot."""
    column = pd.Series(values)
    filled = column[column != ""] if kind == "category" else column.dropna()
    if filled.empty:
        return "empty"
    if len(filled) == len(column) and (filled == filled.iloc[0]).all():
        return "constant"
    if kind == "category":
        distinct_share = filled.nunique() / len(filled)
        if distinct_share > 0.5 and filled.head(200).astype("str").str.count(" ").mean() >= 3:
            return "free text"
        return "an ID" if distinct_share > 0.9 and len(filled) > 1 else None
    if kind == "number" and np.isfinite(filled).all() and (filled == filled.round()).all():
        n_distinct = filled.nunique()
        counts_rows = n_distinct >= max(20, 0.9 * len(filled)) and np.ptp(filled) < 1.1 * n_distinct
        if counts_rows or (has_id_name(name) and n_distinct > 0.9 * len(filled)):
            return "an ID"
    return None


def describe_strays(column: Column, raw: pd.Series, parsed: np.ndarray) -> str | None:
    """Returns a note on the cells that are neither blank nor of the column's kind."""
    unread = raw[np.isnan(parsed)]
    strays = unread[np.asarray(column.spelling.words(unread) != "")]
    if strays.empty:
        return None
    examples = shorten(map(tidy, as_text(strays).unique()), 3)
    return (
        f"{column.name}: {len(strays):,} cells that are no {column.kind} count as blank: {examples}"
    )
