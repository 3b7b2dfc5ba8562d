"""Reads cells as words, so that 3, 3.0 and " 3" are one value however they were typed."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

# These hold all that pandas.read_csv blanks, so its frames encode as the file does.
_BLANKS = ("", "?", "na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "<na>", "\\n")
_WINDOWS_NANS = ("#na", "#n/a", "#n/a n/a", "1.#ind", "-1.#ind", "1.#qnan", "-1.#qnan")
_SPREADSHEET_ERRORS = ("#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")
MISSING = _BLANKS + _WINDOWS_NANS + _SPREADSHEET_ERRORS
# Among inputs these are blanks too. Among a target's words they are more likely classes.
MAYBE_MISSING = ("none", "missing", "-", "--", "–", "—", ".")
PLAIN_NUMBER = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"

# A column with fewer rows than this for each value holds measurements, not codes or classes.
REPEATS = 5

_WHOLE = re.compile(r"[+-]?[0-9]{1,40}")
_PLAIN = re.compile(PLAIN_NUMBER)
_SYNONYMS = {"true": "yes", "false": "no"}


def tidy(text: object) -> str:
    """Evens out Unicode forms and white space."""
    return " ".join(unicodedata.normalize("NFKC", str(text).replace("\0", "")).split())


def fold(text: object) -> str:
    """Returns the form in which names are compared."""
    return tidy(text).casefold()


def as_text(values: pd.Series) -> pd.Series:
    """Returns cells as text, with blanks still blank."""
    if values.dtype == object and len(values):
        first = values.iloc[values.notna().to_numpy().argmax()]
        if isinstance(first, np.ndarray):  # Parquet gives a list back as an array
            values = values.map(lambda cell: np.asarray(cell).tolist(), na_action="ignore")
    try:
        return values.astype("str")
    except UnicodeDecodeError:  # binary cells
        return values.map(str, na_action="ignore").astype("str")


def is_text(dtype: object) -> bool:
    """Says whether cells of this type can be text, as all of a CSV file's are."""
    return pd.api.types.is_string_dtype(dtype)


def distinct_texts(values: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Returns each cell's place in a list of the distinct cells' tidied texts. A blank is ""."""
    codes, texts = pd.factorize(as_text(values), use_na_sentinel=False)
    return codes, [tidy(text) if isinstance(text, str) else "" for text in texts.tolist()]


def find_name(name: object, names: Iterable[object]) -> int | None:
    """Returns a name's position. Letter case and spaces count only where they part two names."""
    texts = [str(other) for other in names]
    if str(name) in texts:
        return texts.index(str(name))
    return next(
        (position for position, other in enumerate(texts) if fold(other) == fold(name)), None
    )


@dataclass(frozen=True)
class Spelling:
    """Which cells are the same word.

    Attributes:
        missing: The words, as `word` gives them, that stand for no value.
        as_written: 007 and 7, or 1.1 and 1.10, are different words. Otherwise they are one, so
            that codes still match after a spreadsheet or pandas has made numbers of them.
    """

    missing: tuple[str, ...] = MISSING + MAYBE_MISSING
    case_sensitive: bool = False
    as_written: bool = False

    def word(self, text: str) -> str:
        """Returns the one spelling of a tidied text, or "" if it stands for no value."""
        word = text.casefold()
        if self.as_written and _PLAIN.fullmatch(word):
            word = re.sub(r"\.0*$", "", word).removeprefix("+")
        elif _WHOLE.fullmatch(word):
            word = str(int(word))
        elif _PLAIN.fullmatch(word):
            number = float(word)
            word = str(int(number)) if number.is_integer() else repr(number)
        elif word in _SYNONYMS:
            word = _SYNONYMS[word]
        elif self.case_sensitive and word not in self.missing:
            return text
        return "" if word in self.missing else word

    @cached_property
    def missing_numbers(self) -> list[float]:
        """The numbers that stand for no value, such as -999."""
        return [float(word) for word in self.missing if _PLAIN.fullmatch(word)]

    def words(self, values: pd.Series) -> pd.Categorical:
        """Returns each cell's word. The categories are sorted."""
        codes, texts = distinct_texts(values)
        return pd.Categorical(np.array([self.word(text) for text in texts], object)).take(codes)
