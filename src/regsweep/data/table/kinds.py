"""Decides what each column of a table is."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd

from ...config.data import DataConfig
from ...core.errors import InputError
from ..description import shorten
from .cells import MAYBE_MISSING, MISSING, Spelling, as_text, is_text, tidy
from .codes import keep_codes_apart, why_codes
from .column import Column
from .dates import DATE_LIKE, ORDERS, find_order, find_unix_form, parse_dates
from .lists import common_length, find_nested
from .numerals import NumberFormat, decimal_marks, format_for, readings, seconds_in
from .plain import PlainNumbers, find_plain_numbers, sample_cells

_BOOLEAN_SETS = ({"yes", "no", "1", "0"}, {"y", "n"}, {"t", "f"})
# Fewer times of day than this, such as shifts, serve better as levels.
_MANY_DURATIONS = 32
_UNIX_TIME = "%s"
_RECENT_YEARS = (1990, 2060)


def spelling_of(config: DataConfig, missing: tuple[str, ...] = MISSING + MAYBE_MISSING) -> Spelling:
    """Returns the spelling that the config asks for."""
    literal = Spelling(missing=())
    more = [literal.word(tidy(text)) for text in config.missing]
    fewer = [literal.word(tidy(text)) for text in config.not_missing]
    words = [word for word in (*missing, *more) if word and word not in fewer]
    return Spelling(("", *words), config.case_sensitive)


class ColumnDetector:
    """Looks at the main file alone, so that the user's validation and test files decide nothing.

    Attributes:
        doubts: For a column whose kind could surprise the user, a note that says why.
    """

    def __init__(self, table: pd.DataFrame, config: DataConfig, *, is_typed: bool = False) -> None:
        """`is_typed` says that somebody chose the types, even if all of them are text."""
        self.table = table
        self.config = config
        self.doubts: dict[str, str] = {}
        self.nested = find_nested(table)
        self._dtypes = dict(zip(table.columns, table.dtypes, strict=True))
        self._is_typed = is_typed or not all(map(is_text, set(self._dtypes.values())))
        self._spelling = spelling_of(config)
        self._plain_formats: dict[tuple[str, ...] | None, NumberFormat] = {}

    def column(self, name: str, kind: str | None = None, *, is_quantity: bool = False) -> Column:
        """Returns how to read a column: as the given kind, or else as its type or cells suggest.

        Args:
            is_quantity: Numbers in it are to be taken for numbers, even if they look like codes.
        """
        if kind is None and self._is_unix_time(name):
            kind = "date"
        if kind == "date":
            return Column(name, kind, self._spelling, date_format=self._date_format(name))
        if kind == "category":
            return Column(name, kind, keep_codes_apart(self._spelling, self.table[name]))
        if self._dtypes[name].kind == "M":
            return Column(name, kind or "date", self._spelling)
        if self._dtypes[name].kind == "m":
            return Column(name, "number", self._spelling, NumberFormat(has_durations=True))
        if name in self._plain:
            plain = self._plain[name]
            if plain.examples not in self._plain_formats:
                self._plain_formats[plain.examples] = self._find_number_format(plain.examples)
            numbers = self._plain_formats[plain.examples]
            return Column(name, kind or plain.kind, self._spelling, numbers)
        if name in self.nested:
            return self._list_column(name, sample_cells(self.table[name].dropna()))
        return self._text_column(name, kind, is_quantity)

    def is_declared_text(self, name: str) -> bool:
        """Says whether a column's cells are text by choice, and not just for being in a file."""
        if not self._is_typed:
            return False
        values = self.table[name]
        cells = values.cat.categories if values.dtype == "category" else values
        return pd.api.types.infer_dtype(cells) == "string"

    def read_times(self, raw: pd.Series, kind: str | None = None) -> np.ndarray:
        """Returns the column `data.time` of all files as numbers. Every row needs one."""
        column = self.column(str(raw.name), kind, is_quantity=True)
        times = np.full(len(raw), np.nan)
        if column.kind not in ("category", "list"):
            times = np.asarray(column.parse(raw))
        is_unread = ~np.isfinite(times)
        if is_unread.any():
            raise InputError(
                f"data.time={raw.name}: {is_unread.sum():,} rows have no date or number, such as "
                f"`{raw[is_unread].iloc[0]}`; fill them in, or set data.date_format"
            )
        return times

    @cached_property
    def _plain(self) -> dict[str, PlainNumbers]:
        is_candidate = [
            dtype.kind in "biuf" or (not self._is_typed and name not in self.nested)
            for name, dtype in self._dtypes.items()
        ]
        return find_plain_numbers(self.table.loc[:, is_candidate], self._spelling)

    def _text_column(self, name: str, kind: str | None, is_quantity: bool) -> Column:
        counts = self._count_texts(name)
        found = self._kind(counts)
        if found == "duration" or (kind and _mostly(counts, _durations(counts))):
            return Column(name, "number", self._spelling, NumberFormat(has_durations=True))
        if kind is None and not is_quantity:
            is_declared = self._dtypes[name].name.startswith(("category", "dictionary"))
            if is_declared and found != "boolean":
                return self.column(name, "category")
            if found == "number" and self._holds_codes(name, counts):
                return self.column(name, "category")
        kind = kind or found
        if kind == "list":
            return self._list_column(name, counts)
        if kind == "date":
            return self.column(name, kind)
        if kind == "category":
            return self._category_column(name, counts)
        marked = tuple(text for text in counts if "," in text or "." in text)
        return Column(name, kind, self._spelling, self._find_number_format(marked))

    def _list_column(self, name: str, cells: Iterable[object]) -> Column:
        length = common_length(cells)
        if not length:
            return Column(name, "category", self._spelling)
        return Column(name, "list", self._spelling, length=length)

    def _category_column(self, name: str, counts: Counter[str]) -> Column:
        words = [text for text in counts if not readings(text)]
        if words and sum(counts[word] for word in words) <= counts.total() / 2:
            self._doubt(
                name, f"is mostly numbers, but is read as a category because of {shorten(words, 3)}"
            )
        if len(words) == len(counts) and counts.total() == len(self.table):
            return Column(name, "category", self._spelling)  # no two codes to keep apart
        return self.column(name, "category")

    def _holds_codes(self, name: str, counts: Counter[str]) -> bool:
        reason = why_codes(counts, is_declared_text=self.is_declared_text(name))
        if reason:
            self._doubt(name, f"is read as codes, since {reason}")
        return reason is not None

    def _doubt(self, name: str, what: str) -> None:
        self.doubts[name] = f"{name} {what} (data.types.{name}=number)"

    def _count_texts(self, name: str) -> Counter[str]:
        """Counts the texts in a sample of a column's cells, blanks aside."""
        values = sample_cells(self.table[name])
        cells = values.tolist()
        if not set(map(type, cells)) <= {str, type(None)}:
            cells = as_text(values).tolist()
        counts = Counter[str]()
        for cell, count in Counter(cells).items():
            text = tidy(cell) if isinstance(cell, str) else ""
            if self._spelling.word(text):
                counts[text] += count
        return counts

    def _kind(self, counts: Counter[str]) -> str:
        """Returns a column's kind, or `duration` for a number that is written as one."""
        if len(counts) < 20:
            words = {self._spelling.word(text).lower() for text in counts}
            if any(words <= known for known in _BOOLEAN_SETS):
                return "boolean"
        if _mostly(counts, [text for text in counts if readings(text)]):
            return "number"
        if self._are_dates(counts):
            return "date"
        if len(counts) > _MANY_DURATIONS and _mostly(counts, _durations(counts)):
            return "duration"
        bracketed = [text for text in counts if text[0] + text[-1] in ("[]", "()")]
        # A few that recur, such as [0, 5], name ranges.
        if _mostly(counts, bracketed) and len(counts) > counts.total() / 2:
            return "list"
        return "category"

    def _are_dates(self, counts: Counter[str]) -> bool:
        form = self.config.date_format
        has_pattern = "%" in form and form != _UNIX_TIME
        texts = [text for text in counts if has_pattern or DATE_LIKE.match(text)]
        if not _mostly(counts, texts):
            return False
        cells = pd.Series(texts, dtype="str")
        is_date = np.zeros(len(texts), bool)
        for candidate in [form] if has_pattern else ORDERS:
            is_date[~is_date] = ~np.isnan(parse_dates(cells[~is_date], candidate))
        return _mostly(counts, cells[is_date].tolist())

    def _is_unix_time(self, name: str) -> bool:
        if self.config.date_format != _UNIX_TIME or name not in self._plain:
            return False
        return find_unix_form(self.table[name], _RECENT_YEARS) is not None

    def _date_format(self, name: str) -> str:
        values = self.table[name]
        form = self.config.date_format
        if values.dtype.kind == "M":
            return "auto"
        unix_form = find_unix_form(sample_cells(values))
        if unix_form and (form == _UNIX_TIME or not self._reads_any(values, form)):
            return unix_form
        if form == _UNIX_TIME and name in self._plain:
            return "unix_s"
        return find_order(values) if form in ("auto", _UNIX_TIME) else form

    def _reads_any(self, values: pd.Series, form: str) -> bool:
        """Says whether long numbers are dates in digits, such as 20240131120000."""
        seconds = parse_dates(sample_cells(values), form if "%" in form else ORDERS[0])
        return bool(np.isfinite(seconds).mean() > 0.5)

    def _find_number_format(self, marked: tuple[str, ...] | None) -> NumberFormat:
        """Takes the texts that have a point or a comma, or None for cells that are no text."""
        if marked is None:
            return NumberFormat()
        marks = decimal_marks(marked) if self.config.decimal == "auto" else {self.config.decimal}
        if not marks and (marked or self._has_decimal_commas):
            marks = self._table_marks
        if len(marks) != 1:
            return NumberFormat()
        (decimal,) = marks
        return format_for(decimal, marked)

    @cached_property
    def _has_decimal_commas(self) -> bool:
        """Then a later 1.234 is thousands, in a column of whole numbers too."""
        return any("0,5" in (plain.examples or ()) for plain in self._plain.values())

    @cached_property
    def _table_marks(self) -> set[str]:
        """The decimal marks of all numeric columns, for one whose own cells could go either way."""
        texts: set[str] = set()
        for name, dtype in self._dtypes.items():
            if name in self._plain:
                texts.update(self._plain[name].examples or ())
            elif is_text(dtype) and name not in self.nested:
                counts = self._count_texts(name)
                if _mostly(counts, [text for text in counts if readings(text)]):
                    texts.update(counts)
        return decimal_marks(texts)


def _durations(texts: Iterable[str]) -> list[str]:
    return [text for text in texts if not np.isnan(seconds_in(text))]


def _mostly(counts: Counter[str], fitting: list[str]) -> bool:
    """Says whether the other cells are strays: few, or a few fixed words among many values."""
    share = sum(counts[text] for text in fitting) / max(1, counts.total())
    return share >= 0.9 or (len(counts) - len(fitting) <= 3 and len(fitting) > 10)
