"""A table's column: its kind, and how its cells are read."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ...core.errors import InputError
from .batches import stack_columns
from .cells import Spelling, distinct_texts
from .dates import parse_dates
from .lists import parse_lists
from .numerals import NumberFormat
from .rows import ParsedRows, Words

TRUTH = {"yes": 1.0, "y": 1.0, "t": 1.0, "1": 1.0, "no": 0.0, "n": 0.0, "f": 0.0, "0": 0.0}
MOST_KNOWN_STRAYS = 20


@dataclass(frozen=True)
class Column:
    """Training and prediction both read cells through this, so they cannot disagree.

    Attributes:
        kind: `number`, `boolean`, `date`, `category`, or `list` for `length` numbers in each cell.
        known_strays: Words that training took for blanks, such as `unknown` among numbers.
    """

    name: str
    kind: str
    spelling: Spelling = field(default_factory=Spelling)
    numbers: NumberFormat = field(default_factory=NumberFormat)
    date_format: str = "auto"
    length: int = 1
    known_strays: tuple[str, ...] = ()

    @property
    def form(self) -> tuple[Any, ...]:
        """All fields but the name. Columns of one form read a cell alike."""
        return tuple(vars(self).values())[1:]

    @property
    def parts(self) -> list[tuple[str, str]]:
        """The name and kind of each parsed column that this one becomes."""
        if self.kind == "list":
            return [(f"{self.name}[{index}]", "number") for index in range(self.length)]
        return [(self.name, self.kind)]

    def parse(self, values: pd.Series) -> np.ndarray | pd.Categorical:
        """Returns a category's words, or else float64 with NaN for blank and unreadable cells."""
        if self.kind == "category":
            return self.spelling.words(values)
        if self.kind == "date":
            return parse_dates(values, self.date_format)
        if self.kind == "list":
            return parse_lists(values, self.length)
        if self.kind == "boolean" and values.dtype.kind not in "biuf":
            words = self.spelling.words(values)
            meanings = [TRUTH.get(word.lower(), np.nan) for word in words.categories]
            truth = np.array(meanings)[words.codes]
            unread = np.isnan(truth)
            truth[unread] = self._parse_numbers(values[unread])
            return truth
        return self._parse_numbers(values)

    def _parse_numbers(self, values: pd.Series) -> np.ndarray:
        numbers = self.numbers.parse(values)
        is_blank = np.isnan(numbers) | np.isin(numbers, self.spelling.missing_numbers)
        # One bit pattern each for NaN and zero.
        return np.where(is_blank, np.nan, numbers + 0.0)


@dataclass(frozen=True)
class ParsedColumn:
    """A column's cells, as `Column.parse` gives them.

    Attributes:
        strays: The text of each cell that is neither blank nor of the column's kind.
    """

    values: Any
    strays: list[str]

    @property
    def is_nan(self) -> np.ndarray:
        """Marks the blank and stray cells of any kind of column but a category."""
        return np.isnan(self.values).reshape(len(self.values), -1).all(axis=1)


def parse_columns(columns: Sequence[Column], table: pd.DataFrame) -> list[ParsedColumn]:
    """Reads a table that has just these columns, in this order."""
    parsed: dict[int, ParsedColumn] = {}
    keys = [column.name if column.kind in ("date", "list") else column.form for column in columns]
    for positions, cells in stack_columns(table, keys):
        try:
            batch = _parse_stacked(columns[positions[0]], cells, len(positions))
        except InputError:
            for position in positions:  # the error will then name its column
                columns[position].parse(table.iloc[:, position])
            raise
        parsed.update(zip(positions, batch, strict=True))
    return [parsed[position] for position in range(len(columns))]


def _parse_stacked(column: Column, cells: pd.Series, n_columns: int) -> list[ParsedColumn]:
    values = column.parse(cells)
    if isinstance(values, pd.Categorical):
        return [ParsedColumn(words, []) for words in _unstack_words(values, n_columns)]
    n_rows = len(cells) // n_columns
    is_nan = np.isnan(values) if values.ndim == 1 else np.isnan(values).all(axis=1)
    unread = np.flatnonzero(is_nan & cells.notna().to_numpy())
    strays: list[list[str]] = [[] for _ in range(n_columns)]
    if len(unread):
        codes, texts = distinct_texts(cells.iloc[unread])
        is_stray = np.array([column.spelling.word(text) != "" for text in texts])[codes]
        for position, code in zip(unread[is_stray].tolist(), codes[is_stray].tolist(), strict=True):
            strays[position // n_rows].append(texts[code])
    by_column = values.reshape(n_columns, n_rows, *values.shape[1:])
    return list(map(ParsedColumn, by_column, strays))


def _unstack_words(words: pd.Categorical, n_columns: int) -> list[pd.Categorical]:
    """Gives each column only its own categories."""
    dtypes: dict[bytes, pd.CategoricalDtype] = {}
    columns = []
    for codes in words.codes.reshape(n_columns, len(words) // n_columns):
        is_used = np.bincount(codes, minlength=len(words.categories)) > 0
        key = np.flatnonzero(is_used).tobytes()
        if key not in dtypes:
            dtypes[key] = pd.CategoricalDtype(words.categories[is_used])
        renumbered = (np.cumsum(is_used) - 1)[codes]
        columns.append(pd.Categorical.from_codes(renumbered, dtype=dtypes[key], validate=False))
    return columns


def to_rows(columns: Sequence[Column], parsed: Sequence[ParsedColumn]) -> ParsedRows:
    """Returns the rows as encoders take them: a column for each of the columns' `parts`."""
    names = []
    parts: list[Any] = []
    for column, cells in zip(columns, parsed, strict=True):
        names += [name for name, _ in column.parts]
        if column.kind == "category":
            categories = np.array(cells.values.categories.array, object)
            parts.append(Words(categories, cells.values.codes))
        elif column.kind == "list":
            parts += list(cells.values.T)
        else:
            parts.append(cells.values)
    return ParsedRows(names, parts)


def columns_to_json(columns: Sequence[Column]) -> dict[str, Any]:
    """Writes each form once, since thousands of columns may share it."""
    numbers: dict[tuple[Any, ...], int] = {}
    forms: list[dict[str, Any]] = []
    form_of = {}
    for column in columns:
        number = numbers.setdefault(column.form, len(forms))
        if number == len(forms):
            forms.append({key: value for key, value in asdict(column).items() if key != "name"})
        form_of[column.name] = number
    return {"forms": forms, "form_of": list(form_of.items())}


def columns_from_json(state: dict[str, Any]) -> tuple[Column, ...]:
    forms = []
    for form in state["forms"]:
        spelling = form["spelling"] | {"missing": tuple(form["spelling"]["missing"])}
        rebuilt = {
            "spelling": Spelling(**spelling),
            "numbers": NumberFormat(**form["numbers"]),
            "known_strays": tuple(form["known_strays"]),
        }
        forms.append(form | rebuilt)
    return tuple(Column(name, **forms[number]) for name, number in state["form_of"])
