"""Parses one input to predict, once for all folds, and says what the model could not use in it."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ...core.errors import InputError
from ..table.adapt import adapt_columns, refuse_lost_digits, restore_blanked
from ..table.column import Column, ParsedColumn, parse_columns, to_rows
from ..table.dates import refuse_serial_dates
from ..table.names import flat_name, locate, select
from ..table.rows import each_column
from .base import Encodable, RawRows
from .swaps import SwapFinder
from .table import TableEncoder
from .usable import CellTally, Expectation, expect

_MOST_NAMED = 8
_FEW_CELLS = 5


@dataclass(frozen=True)
class ReadingOptions:
    """What a caller may say of the rows to predict, under the names of the `data` settings.

    Attributes:
        keep: Columns to accept however unusable their cells are.
    """

    keep: Sequence[str] = ()
    date_format: str = "auto"
    decimal: str = "auto"


def expectations_of(encoders: Sequence[TableEncoder]) -> list[Expectation]:
    """Returns what the folds' training saw in each column."""
    columns = encoders[0].columns
    if columns is None:
        number = Column("", "number")
        places = range(len(encoders[0].encodings))
        columns = tuple(Column(f"x[:, {place}]", *number.form) for place in places)
    expectations = []
    place = 0
    for column in columns:
        expectations.append(expect(column, [encoder.encodings[place] for encoder in encoders]))
        place += column.length
    return expectations


class InputReader:
    """Reads the parts of one input in turn. `finish` then judges the whole of it."""

    def __init__(
        self, encoder: TableEncoder, expectations: Sequence[Expectation], options: ReadingOptions
    ) -> None:
        self._encoder = encoder
        self._options = options
        self._expectations = expectations
        self._names = [expected.column.name for expected in expectations]
        self._tallies = [CellTally(expected) for expected in expectations]
        self._swaps = SwapFinder(expectations)
        self._kept = self._find_kept()
        self._columns: list[Column] | None = None
        self._notes: dict[str, str] = {}

    def parse(self, rows: RawRows) -> Encodable:
        """Returns raw rows as `Encoder.encode` takes them."""
        if self._encoder.columns is None:
            array = self._encoder.as_array(rows)
            parsed = [ParsedColumn(values, []) for values in each_column(array)]
            for tally, cells in zip(self._tallies, parsed, strict=True):
                tally.add(cells)
            self._swaps.add(parsed)
            return array
        table = self._undo_pandas(select(pd.DataFrame(rows), self._names))
        if self._columns is None:
            self._columns = adapt_columns(
                self._encoder.columns, table, self._options.date_format, self._options.decimal
            )
        parsed = parse_columns(self._columns, table)
        for column, cells, tally in zip(self._columns, parsed, self._tallies, strict=True):
            if column.kind == "date" and column.name not in self._kept:
                refuse_serial_dates(column.name, cells.strays)
            tally.add(cells)
        self._swaps.add(parsed)
        return to_rows(self._columns, parsed)

    def finish(self) -> list[str]:
        """Returns a note for each column with a few unusable cells.

        Raises:
            InputError: A column is largely unusable, where training's was not, or two are swapped.
        """
        refused = self._find_refused()
        faults = [str(tally.describe(with_usual_blanks=True)) for tally in refused]
        names = [tally.expected.column.name for tally in refused]
        for first, second in self._swaps.find():
            if self._kept.isdisjoint((first, second)):
                faults.append(
                    f"columns {first} and {second} look swapped, since each holds values like "
                    "those that training saw in the other"
                )
                names.append(first)
        if faults:
            raise InputError(
                f"the model cannot use these rows: {'; '.join(_first(faults))}. Check the header, "
                "units and spelling against the training data; or, to predict regardless, list "
                f'such columns in data.keep (from Python, keep=["{names[0]}"])'
            )
        notes = (tally.describe(with_usual_blanks=False) for tally in self._tallies)
        return _first([*self._notes.values(), *filter(None, notes)])

    def _find_kept(self) -> set[str]:
        keep = self._options.keep
        wanted = [flat_name(name) for name in ([keep] if isinstance(keep, str) else keep)]
        if "*" in wanted:
            return set(self._names)
        kept = set()
        for name, position in zip(wanted, locate(wanted, self._names), strict=True):
            if position is None:
                raise InputError(f"data.keep={name}: the model has no such column")
            kept.add(self._names[position])
        return kept

    def _undo_pandas(self, table: pd.DataFrame) -> pd.DataFrame:
        """Restores what `pandas.read_csv` does to categories, or refuses what cannot be."""
        for expected in self._expectations:
            column = expected.column
            if column.kind != "category":
                continue
            values = table[column.name]
            if column.spelling.as_written:
                refuse_lost_digits(column, values)
            level = restore_blanked(column.name, values, expected.levels)
            if level:
                table[column.name] = values.astype(object).fillna(level)
                self._notes[column.name] = (
                    f"column {column.name}: NaN is read as the value {level.upper()}, which pandas "
                    'turns into NaN; give a blank as ""'
                )
        return table

    def _find_refused(self) -> list[CellTally]:
        tallies = [tally for tally in self._tallies if tally.expected.column.name not in self._kept]
        # One row is too few to judge a column by, but not to see that nothing in it is of use.
        usually_filled = [tally for tally in tallies if tally.expected.unusable_share < 0.5]
        is_void = all(tally.n_unusable == tally.n_rows for tally in tallies)
        if is_void and sum(tally.n_rows for tally in usually_filled) >= _FEW_CELLS:
            return usually_filled
        return [tally for tally in tallies if tally.is_unusable(len(tallies))]


def _first(sentences: list[str]) -> list[str]:
    if len(sentences) <= _MOST_NAMED:
        return sentences
    return [*sentences[:_MOST_NAMED], f"and {len(sentences) - _MOST_NAMED:,} more columns"]
