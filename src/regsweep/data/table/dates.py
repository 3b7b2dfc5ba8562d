"""Reads dates as seconds since 1970. Times with a zone become UTC; the machine's plays no part."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...core.errors import InputError
from .cells import distinct_texts

DATE_LIKE = re.compile(
    r"\d{4}-\d\d($|-)|\d{1,4}[ ./-]+\w{1,9}[ .,/-]+\d{1,4}|[A-Za-z]{3,9}[ .-]+\d{1,2},? \d{4}"
)

_TIMES = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S %f", " %I:%M %p", " %I:%M:%S %p")
_NAMED_MONTHS = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y", "%Y %m %d")
_ORDERS = {"day_first": ("%d %m %Y", "%d %m %y"), "month_first": ("%m %d %Y", "%m %d %y")}
ORDERS = tuple(_ORDERS)


def parse_dates(values: pd.Series, form: str) -> np.ndarray:
    """Returns float64 seconds, with NaN for each cell that is not a date.

    Args:
        form: `day_first`, `month_first`, a strptime format, or `auto`, which refuses a cell that
            could go either way. ISO 8601 and named months are understood whatever the form.
    """
    if values.dtype.kind == "M":
        return _seconds(pd.to_datetime(values, utc=True))
    codes, texts = distinct_texts(values)
    cells = _DateCells(pd.Series(map(_clean, texts), dtype="str"), np.full(len(texts), np.nan))
    cells.read([form, "ISO8601"] if "%" in form else ["ISO8601"])
    cells = _DateCells(cells.texts.str.replace(r"[ .,/-]+", " ", regex=True), cells.seconds)
    cells.read(_with_times(_ORDERS.get(form, ()) + _NAMED_MONTHS))
    if form in _ORDERS:
        return cells.seconds[codes]
    by_day = cells.copy().read(_with_times(_ORDERS["day_first"]))
    by_month = cells.copy().read(_with_times(_ORDERS["month_first"]))
    ambiguous = np.flatnonzero(np.abs(by_day - by_month) > 0)
    if len(ambiguous):
        raise InputError(
            f"column {values.name}: {texts[ambiguous[0]]} could start with the day or the month; "
            "write it as 2024-01-31, or train with data.date_format=day_first or month_first, "
            f"or data.types.{values.name}=category"
        )
    return np.fmax(by_day, by_month)[codes]


def _clean(text: str) -> str | None:
    if not re.search(r"\d", text):  # pandas would read "now"
        return None
    return re.sub(r"^(\d+)\.0$", r"\1", text)  # a blank elsewhere turns 20240131 into a float


def refuse_serial_dates(unread: pd.Series) -> None:
    """Refuses a spreadsheet's day numbers, which may count from 1900 or from 1904."""
    for text in distinct_texts(unread)[1]:
        if re.fullmatch(r"\d{5}(\.\d+)?", text):
            raise InputError(
                f"column {unread.name}: {text} looks like a spreadsheet's day number; "
                "save it as a date"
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
