"""Reads numbers as people write them: 1234.5, 1.234,5, 1 234,5, $1,234.50, (12), 12-, 5%."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...core.errors import InputError
from .cells import PLAIN_NUMBER, as_text, distinct_texts

_OTHER_MARK = {".": ",", ",": "."}


def _form(mark: str) -> re.Pattern[str]:
    """Returns the pattern of an unsigned number with this decimal mark."""
    gap = f"[{_OTHER_MARK[mark]} '’]"
    grouped = f"[1-9][0-9]{{0,2}}({gap}[0-9]{{3}}|({gap}[0-9]{{2}})+{gap}[0-9]{{3}})+"
    fraction = f"([{mark}][0-9]*)?"
    ungrouped = f"([0-9]+|(?=[{mark}][0-9])){fraction}(e[+-]?[0-9]+)?"
    return re.compile(f"{ungrouped}|{grouped}{fraction}|inf|infinity")


_FORMS = {mark: _form(mark) for mark in _OTHER_MARK}
# As numbers, because pandas types a column of nothing else as booleans.
_TRUTH = {"true": 1.0, "false": 0.0}
_CURRENCY = "$€£¥₹₩₽ "
# As pandas, Python and spreadsheets write one, or in ISO 8601.
DURATION = re.compile(
    r"(?P<days>-?\d+) days?(,? \+?(?=\d)|$)|(?=\d+:\d\d)|(?P<iso>P-?\d+DT[\d.HMS]+$)"
)
_CLOCK = re.compile(r"(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")


@dataclass(frozen=True)
class NumberFormat:
    """Settles the cells that could go either way, 1,234 and 1.234. Others speak for themselves.

    Attributes:
        thousands: The mark that was seen between thousands, or "".
        has_durations: A cell such as `2 days 01:30:00` or `14:05` counts as its seconds.
    """

    decimal: str = "."
    thousands: str = ""
    has_durations: bool = False

    def parse(self, values: pd.Series) -> np.ndarray:
        """Returns float64, with NaN for each cell that is not a number."""
        if values.dtype.kind == "m" and self.has_durations:
            return values.dt.total_seconds().to_numpy(np.float64, na_value=np.nan, copy=True)
        if values.dtype.kind in "biuf":
            return values.to_numpy(np.float64, na_value=np.nan, copy=True)
        text = as_text(values)
        if self.thousands == "." and text.str.contains(".", regex=False).any():
            return self._parse_each(text)
        pointed = text.str.replace(",", ".", regex=False) if self.decimal == "," else text
        try:
            return _cast(pointed)
        except ValueError:
            is_plain = pointed.str.fullmatch(PLAIN_NUMBER).to_numpy(bool)
        numbers = np.empty(len(text))
        numbers[is_plain] = _cast(pointed[is_plain])
        numbers[~is_plain] = self._parse_each(text[~is_plain])
        return numbers

    def _parse_each(self, values: pd.Series) -> np.ndarray:
        codes, texts = distinct_texts(values)
        return np.array([self._choose(text, values.name) for text in texts], np.float64)[codes]

    def _choose(self, text: str, name: object) -> float:
        found = readings(text)
        if not found and self.has_durations:
            return seconds_in(text)
        if len(set(found.values())) < 2:
            return next(iter(found.values()), _TRUTH.get(text.lower(), math.nan))
        if "." in text:
            return found["," if self.thousands == "." else "."]
        if "," in (self.decimal, self.thousands):
            return found[self.decimal]
        raise InputError(
            f"column {name}: {text} could be {found[',']:g} or {found['.']:g}; "
            "write it without the comma, or set data.decimal=, or data.decimal=."
        )


def readings(text: str) -> dict[str, float]:
    """Returns a tidied text's value under each decimal mark that makes it a number."""
    body = text.lower().replace("−", "-").strip(_CURRENCY)
    divisor = 100 if body.endswith("%") else 1
    sign, body = _split_sign(body.removesuffix("%"))
    body = body.strip(_CURRENCY)
    found = {}
    for mark, form in _FORMS.items():
        if form.fullmatch(body):
            digits = re.sub(f"[{_OTHER_MARK[mark]} '’]", "", body).replace(",", ".")
            found[mark] = sign * float(digits) / divisor
    return found


def seconds_in(text: str) -> float:
    """Returns the length of a duration, or NaN if the text is none."""
    start = DURATION.match(text)
    if not start:
        return math.nan
    if start["iso"]:
        return pd.to_timedelta(pd.Series([text]), errors="coerce").dt.total_seconds().item()
    seconds = 86_400.0 * int(start["days"] or 0)
    if start.end() == len(text):
        return seconds
    clock = _CLOCK.fullmatch(text, start.end())
    if not clock:
        return math.nan
    return seconds + 3600 * int(clock[1]) + 60 * int(clock[2]) + float(clock[3] or 0)


def _split_sign(text: str) -> tuple[int, str]:
    if text.startswith("(") and text.endswith(")"):
        return -1, text[1:-1]
    if text.startswith("-"):
        return -1, text[1:]
    if text.endswith("-"):
        return -1, text[:-1].removeprefix("+")
    return 1, text.removeprefix("+")


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """Returns the decimal marks that some of these texts cannot be read without."""
    found = (readings(text) for text in texts if "." in text or "," in text)
    return {mark for reading in found if len(reading) == 1 for mark in reading}


def format_for(decimal: str, texts: Iterable[str]) -> NumberFormat:
    """Returns the format of cells that have this decimal mark."""
    other = _OTHER_MARK[decimal]
    is_grouped = any(other in text and decimal in readings(text) for text in texts)
    return NumberFormat(decimal, other if is_grouped else "")


def _cast(text: pd.Series) -> np.ndarray:
    # This cast stays inside Arrow, and rounds exactly; pandas.to_numeric does neither.
    return text.astype("Float64").to_numpy(np.float64, na_value=np.nan, copy=True)
