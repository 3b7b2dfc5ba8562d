"""Reads dates as seconds since 1970. Times with a zone become UTC; the machine's plays no part."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...core.errors import InputError
from .cells import as_text, distinct_texts

_WEEKDAY = r"(?i:(mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]? )"
DATE_LIKE = re.compile(
    rf"{_WEEKDAY}?(\d{{4}}-\d\d($|-)|\d{{1,4}}[ ./-]+\w{{1,9}}[ .,/-]+\d{{1,4}}"
    r"|[A-Za-z]{3,9}[ .-]+\d{1,2},? \d{4})"
)

_TIMES = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S %f", " %I:%M %p", " %I:%M:%S %p")
_NAMED_MONTHS = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y", "%Y %m %d")
_ORDERS = {"day_first": ("%d %m %Y", "%d %m %y"), "month_first": ("%m %d %Y", "%m %d %y")}
ORDERS = tuple(_ORDERS)
# The forms of Unix time, with the counts that make a second.
UNIX_FORMS = {"unix_s": 1.0, "unix_ms": 1e3, "unix_us": 1e6, "unix_ns": 1e9}


def parse_dates(values: pd.Series, form: str) -> np.ndarray:
    """Returns float64 seconds, with NaN for each cell that is not a date.

    Args:
        form: `day_first`, `month_first`, one of `UNIX_FORMS`, a strptime format, or `auto`, which
            refuses a cell that could go either way. ISO 8601 and named months are understood
            whatever the form.
    """
    if values.dtype.kind == "M":
        return _seconds(pd.to_datetime(values, utc=True))
    if form in UNIX_FORMS:
        seconds = _as_numbers(values) / UNIX_FORMS[form]
        is_unread = np.isnan(seconds)
        seconds[is_unread] = parse_dates(values[is_unread], "auto")
        return seconds
    codes, texts = distinct_texts(values)
    cells = _DateCells(pd.Series(map(_clean, texts), dtype="str"), np.full(len(texts), np.nan))
    cells.read([form, "ISO8601"] if "%" in form else ["ISO8601"])
    bare = cells.texts.str.replace(f"^{_WEEKDAY}", "", regex=True)
    cells = _DateCells(bare.str.replace(r"[ .,/-]+", " ", regex=True), cells.seconds)
    cells.read(_with_times(_ORDERS.get(form, ()) + _NAMED_MONTHS))
    if form in _ORDERS:
        return cells.seconds[codes]
    by_day = cells.copy().read(_with_times(_ORDERS["day_first"]))
    by_month = cells.copy().read(_with_times(_ORDERS["month_first"]))
    ambiguous = np.flatnonzero(np.abs(by_day - by_month) > 0)
    if len(ambiguous):
        raise InputError(
            f"column {values.name}: {texts[ambiguous[0]]} could start with the day or the month; "
            "write it as 2024-01-31, or set data.date_format=day_first or month_first"
        )
    return np.fmax(by_day, by_month)[codes]


def find_order(values: pd.Series, least_share: float = 0.0) -> str:
    """Returns `day_first` or `month_first` if this share of the cells shows it, or else `auto`.

    Raises:
        InputError: Some cells show one order, and more than a stray few the other.
    """
    if values.dtype.kind == "M" or not as_text(values).str.match(r"\D*\d{1,2}[\s.,/-]").any():
        return "auto"
    by_day, by_month = (~np.isnan(parse_dates(values, order)) for order in ORDERS)
    day_only = values[by_day & ~by_month]
    month_only = values[by_month & ~by_day]
    fewer, more = sorted([len(day_only), len(month_only)])
    if fewer > max(1, 0.02 * more) or fewer == more > 0:
        raise InputError(
            f"column {values.name} mixes day-first dates, such as {day_only.iloc[0]}, with "
            f"month-first dates, such as {month_only.iloc[0]}; write them all in one way, or "
            "leave the column out of training (data.drop)"
        )
    if more <= least_share * np.count_nonzero(by_day | by_month):
        return "auto"
    return "day_first" if len(day_only) == more else "month_first"


def find_unix_form(values: pd.Series, years: tuple[int, int] = (1973, 2286)) -> str | None:
    """Returns the form of Unix time under which the typical cell falls within these years."""
    numbers = _as_numbers(values)
    numbers = numbers[~np.isnan(numbers)]
    if not len(numbers):
        return None
    for form, per_second in UNIX_FORMS.items():
        if years[0] <= 1970 + np.median(numbers) / per_second / 31_556_952 <= years[1]:
            return form
    return None


def _as_numbers(values: pd.Series) -> np.ndarray:
    numbers = pd.to_numeric(values.astype(object), errors="coerce")
    return numbers.to_numpy(np.float64, na_value=np.nan, copy=True)


def _clean(text: str) -> str | None:
    if not re.search(r"\d", text):  # pandas would read "now"
        return None
    text = re.sub(r"^(\d+)\.0$", r"\1", text)  # a blank elsewhere turns 20240131 into a float
    return re.sub(r"^((?:19|20)\d{6})(\d{6})$", r"\1T\2", text)


def refuse_serial_dates(name: str, strays: list[str]) -> None:
    """Refuses a spreadsheet's day numbers, which may count from 1900 or from 1904."""
    for text in strays:
        if re.fullmatch(r"\d{5}(\.\d+)?", text):
            raise InputError(
                f"column {name}: {text} looks like a spreadsheet's day number; save it as a date"
            )


@dataclass(frozen=True)
class _DateCells:
    texts: pd.Series
    seconds: np.ndarray

    def copy(self) -> "_DateCells":
        return _DateCells(self.texts, self.seconds.copy())

    def read(self, formats: list[str]) -> np.ndarray:
        """Fills in the cells that are still unread, each by the first format that fits it."""
        is_text = self.texts.notna().to_numpy()
        for form in formats:
            unread = np.isnan(self.seconds) & is_text
            if not unread.any():
                break
            try:
                times = pd.to_datetime(self.texts[unread], format=form, errors="coerce", utc=True)
            except (ValueError, re.error) as error:
                raise InputError(
                    f"data.date_format={form}: {error}; write it as in %d/%m/%Y"
                ) from None
            self.seconds[unread] = _seconds(times)
        return self.seconds


def _with_times(dates: tuple[str, ...]) -> list[str]:
    return [date + time for time in _TIMES for date in dates]


def _seconds(times: pd.Series) -> np.ndarray:
    microseconds = times.dt.tz_localize(None).to_numpy("datetime64[us]")
    return np.where(np.isnat(microseconds), np.nan, microseconds.astype(np.int64) / 1e6)
