"""Recognises periods that a table holds as a category, such as `Sep`, month `09` or `2024Q3`."""

import re
from collections.abc import Collection

_NAME = re.compile(r"(?i)(^|[\W_])(year|quarter|month|week|period|season)$")
_MONTH = re.compile(
    r"jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|nov(ember)?|dec(ember)?"
)
_MONTH_MARK = "\0"
_PLAINLY_A_PERIOD = re.compile(rf"(0\W?)?({_MONTH_MARK}|(q|w|fy)0)(\W?0)?")


def period_form(name: str, levels: Collection[str]) -> str | None:
    """Returns the form in which all of a column's levels are written, if they are periods."""
    form = None
    for level in filter(None, levels):
        if form not in (None, _form(level)):
            return None
        form = _form(level)
    if form and (_PLAINLY_A_PERIOD.fullmatch(form) or ("0" in form and _NAME.search(name))):
        return form
    return None


def is_new_period(level: str, form: str, levels: Collection[str]) -> bool:
    """Says whether a level is a further period, and not a known one in another spelling."""
    return _form(level) == form and _shortened(level) not in map(_shortened, levels)


def _form(level: str) -> str:
    return _MONTH.sub(_MONTH_MARK, re.sub(r"\d+", "0", level.lower()))


def _shortened(level: str) -> str:
    return _MONTH.sub(lambda month: month[0][:3], level.lower())
