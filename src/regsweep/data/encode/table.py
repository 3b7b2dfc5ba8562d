"""Encodes rows of features: a table's named columns, or those of a two-dimensional array."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, islice
from typing import Any, Self

import numpy as np
import pandas as pd

from ...core.errors import InputError
from ...core.layout import ColumnSpan, InputLayout
from ..table.column import Column, columns_from_json, columns_to_json, parse_columns, to_rows
from ..table.names import select
from ..table.rows import CELLS_PER_BATCH, each_column
from .base import Encodable, RawRows
from .features import (
    ENCODINGS,
    Encoding,
    NumberEncoding,
    encoding_from_json,
    encoding_to_json,
    squash,
)


@dataclass(frozen=True)
class TableEncoder:
    """Lays each column's encoding side by side, then zeros up to `width`.

    Attributes:
        columns: None for an array, whose columns are nameless numbers.
        encodings: One for each of the columns' `parts`.
    """

    columns: tuple[Column, ...] | None
    encodings: tuple[Encoding, ...]
    width: int

    @classmethod
    def fit(cls, columns: tuple[Column, ...] | None, rows: Encodable, bins: int | str = 0) -> Self:
        kinds = [kind for _, kind in _parts(columns, rows.shape[1])]
        n_bins = bins if isinstance(bins, int) else auto_bins(len(rows), kinds.count("number"))
        fitted: dict[int, Encoding] = {}
        for batch in _batches(rows):
            for kind, kind_bins in (("number", n_bins), ("boolean", 0)):
                numbers = {place: values for place, values in batch if kinds[place] == kind}
                if numbers:
                    many = NumberEncoding.fit_many(np.array(list(numbers.values())), kind_bins)
                    fitted.update(zip(numbers, many, strict=True))
            for place, values in batch:
                if place not in fitted:
                    fitted[place] = ENCODINGS[kinds[place]].fit(values)
        encodings = tuple(fitted[place] for place in range(len(kinds)))
        return cls(columns, encodings, max(1, sum(encoding.width for encoding in encodings)))

    @property
    def input_shape(self) -> tuple[int, ...]:
        return (self.width,)

    @property
    def input_columns(self) -> dict[str, str] | None:
        if self.columns is None:
            return None
        return {column.name: column.kind for column in self.columns}

    @property
    def layout(self) -> InputLayout:
        spans = []
        for place, (name, kind) in enumerate(_parts(self.columns, len(self.encodings))):
            spans.append(ColumnSpan(name, kind, self._starts[place], self._starts[place + 1]))
        return InputLayout(self.input_shape, tuple(spans))

    def transform(self, rows: RawRows) -> np.ndarray:
        if self.columns is None:
            return self.encode(self.as_array(rows))
        rows = select(pd.DataFrame(rows), [column.name for column in self.columns])
        return self.encode(to_rows(self.columns, parse_columns(self.columns, rows)))

    def encode(self, rows: Encodable) -> np.ndarray:
        encoded = np.zeros((len(rows), self.width), np.float32)
        for batch in _batches(rows):
            numbers = []
            for place, values in batch:
                encoding = self.encodings[place]
                start, stop = self._starts[place : place + 2]
                if not isinstance(encoding, NumberEncoding):
                    encoded[:, start:stop] = encoding.encode(values)
                    continue
                numbers.append((start, values, encoding.centre, encoding.scale))
                if stop > start + 1:
                    encoded[:, start + 1 : stop] = encoding.encode_extras(values)
            if numbers:
                starts, columns, centres, scales = map(np.array, zip(*numbers, strict=True))
                encoded[:, starts] = squash(columns.T, centres, scales)
        return encoded

    def padded(self, input_shape: tuple[int, ...]) -> Self:
        return replace(self, width=input_shape[0])

    def to_json(self) -> dict[str, Any]:
        return {
            "encoder": "table",
            "columns": None if self.columns is None else columns_to_json(self.columns),
            "encodings": list(map(encoding_to_json, self.encodings)),
            "width": self.width,
        }

    @classmethod
    def from_json(cls, state: dict[str, Any]) -> Self:
        columns = None if state["columns"] is None else columns_from_json(state["columns"])
        kinds = [kind for _, kind in _parts(columns, len(state["encodings"]))]
        encodings = tuple(map(encoding_from_json, kinds, state["encodings"]))
        return cls(columns, encodings, state["width"])

    def as_array(self, rows: RawRows) -> np.ndarray:
        """Returns the rows of an encoder without columns as it takes them."""
        try:
            array = np.asarray(rows, np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"the model takes rows of numbers: {error}") from None
        if array.shape[1:] != (len(self.encodings),):
            raise InputError(
                f"each row has shape {array.shape[1:]}, "
                f"but the model takes {len(self.encodings)} numbers"
            )
        return array

    @cached_property
    def _starts(self) -> list[int]:
        """Where each encoding's inputs start, and where the last one's stop."""
        return [0, *accumulate(encoding.width for encoding in self.encodings)]


def auto_bins(n_rows: int, n_numbers: int) -> int:
    """Returns each number's bins: about 150 rows to a bin, within 512 inputs and 400 MB in all."""
    n_bins = min(64, n_rows // 150, min(512, 100_000_000 // n_rows) // max(1, n_numbers))
    return n_bins if n_bins >= 4 else 0


def _batches(rows: Encodable) -> Iterator[list[tuple[int, Any]]]:
    """Yields some columns at a time, each with its place."""
    step = max(1, CELLS_PER_BATCH // max(1, len(rows)))
    columns = enumerate(each_column(rows))
    for _ in range(0, rows.shape[1], step):
        yield list(islice(columns, step))


def _parts(columns: tuple[Column, ...] | None, n_parts: int) -> list[tuple[str, str]]:
    if columns is None:
        return [(str(position), "number") for position in range(n_parts)]
    return [part for column in columns for part in column.parts]
