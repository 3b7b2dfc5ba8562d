"""Splits a text file of thousands of columns, for which DuckDB takes seconds and gigabytes."""

import csv
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from ...core.errors import InputError
from ..table.numerals import readings
from .limit import check_width

MANY_COLUMNS = 1_000
_SEPARATORS = ("\t", ";", "|", ",")  # in a tie, the comma is a decimal mark
_SAMPLE_LINES = 20
_SAMPLE_CHARACTERS = 20_000_000


@dataclass(frozen=True)
class WideForm:
    separator: str
    n_columns: int
    n_skipped: int
    has_header: bool


def sniff_wide(copy: Path, separator: str, longest_line: str, name: Path) -> WideForm | None:
    """Returns the form of a file with thousands of separators to a line, or else None."""
    if len(longest_line) < MANY_COLUMNS:
        return None
    candidates = _SEPARATORS if separator == "auto" else [separator]
    separators = [mark for mark in candidates if len(mark) == 1]
    with copy.open(encoding="utf-8", newline="") as file:
        lines = list(islice(file, min(_SAMPLE_LINES, 2 + _SAMPLE_CHARACTERS // len(longest_line))))
    forms = []
    for mark in separators:
        with suppress(csv.Error):  # a whole line in one cell: this is not the separator
            check_width(len(next(csv.reader([longest_line], delimiter=mark))), str(name))
            forms.append(_form_of(list(csv.reader(lines, delimiter=mark)), mark))
    wide = next((form for form in forms if form.n_columns >= MANY_COLUMNS), None)
    if wide and wide.n_skipped:
        # If another separator fits the header too, this one only parts the items of a long cell.
        others = [form for form in forms if form.n_columns > 1 and not form.n_skipped]
        return others[0] if others else wide
    return wide


def _form_of(rows: list[list[str]], separator: str) -> WideForm:
    widths = Counter(map(len, rows))
    n_columns = max(widths, key=lambda width: (widths[width], width))
    n_skipped = next(position for position, row in enumerate(rows) if len(row) == n_columns)
    # A header has words above numbers, or names that differ above levels that repeat.
    first, *others = (row[:200] for row in rows[n_skipped : n_skipped + 2])
    is_words = sum(bool(readings(cell.strip())) for cell in first) < len(first) / 2
    has_header = not others or (is_words and len(set(first)) > 0.9 * len(first))
    return WideForm(separator, n_columns, n_skipped, has_header)


def read_wide(copy: Path, form: WideForm, n_rows: int, name: Path) -> Iterator[pd.DataFrame]:
    """Yields so many rows at a time, in one block of objects, with None for an empty cell."""
    with copy.open(encoding="utf-8", newline="") as file:
        reader = csv.reader(file, delimiter=form.separator)
        rows = _checked(islice(reader, form.n_skipped, None), form.n_columns, name)
        for chunk in iter(lambda: list(islice(rows, n_rows)), []):
            cells = np.array(chunk, object)
            cells[cells == ""] = None
            yield pd.DataFrame(cells, dtype=object, copy=False)


def _checked(rows: Iterator[list[str]], n_columns: int, name: Path) -> Iterator[list[str]]:
    try:
        for row in rows:
            if len(row) != n_columns:
                raise InputError(
                    f"{name} cannot be read as a table: the row `{','.join(row[:20])[:80]}` does "
                    f"not have the {n_columns} cells of the others; mend the file"
                )
            yield row
    except csv.Error as error:
        raise InputError(
            f"{name} cannot be read as a table: it has an unclosed quote, or a huge cell ({error})"
        ) from None
