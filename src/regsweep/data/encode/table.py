"""Encodes rows of features: a table's named columns, or those of a two-dimensional array."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ...core.errors import InputError
from ...core.layout import ColumnSpan, InputLayout
from ..table.column import Column, select
from ..table.dates import refuse_serial_dates
from .base import RawRows
from .features import ENCODINGS, Encoding, NumberEncoding, encoding_from_json


@dataclass(frozen=True)
class TableEncoder:
    """Lays each column's encoding side by side, then zeros up to `width`.

    Attributes:
        columns: None for an array, whose columns are nameless numbers.
    """

    columns: tuple[Column, ...] | None
    encodings: tuple[Encoding, ...]
    width: int

    @classmethod
    def fit(cls, columns: tuple[Column, ...] | None, rows: RawRows, bins: int | str = 0) -> Self:
        kinds = _kinds(columns, rows.shape[1])
        n_bins = bins if isinstance(bins, int) else auto_bins(len(rows), kinds.count("number"))
        encodings = tuple(
            NumberEncoding.fit(values, n_bins) if kind == "number" else ENCODINGS[kind].fit(values)
            for kind, values in zip(kinds, each_column(rows), strict=True)
        )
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
        kinds = self.input_columns
        if kinds is None:
            kinds = {str(position): "number" for position in range(len(self.encodings))}
        spans = []
        start = 0
        for (name, kind), encoding in zip(kinds.items(), self.encodings, strict=True):
            spans.append(ColumnSpan(name, kind, start, start + encoding.width))
            start += encoding.width
        return InputLayout(self.input_shape, tuple(spans))

    def transform(self, rows: RawRows) -> np.ndarray:
        if self.columns is None:
            return self.encode(self._as_array(rows))
        rows = select(pd.DataFrame(rows), [column.name for column in self.columns])
        parsed = pd.DataFrame(
            {column.name: column.parse(rows[column.name]) for column in self.columns}
        )
        for name in (column.name for column in self.columns if column.kind == "date"):
            refuse_serial_dates(rows[name][parsed[name].isna().to_numpy()])
        return self.encode(parsed)

    def encode(self, rows: RawRows) -> np.ndarray:
        encoded = np.zeros((len(rows), self.width), np.float32)
        start = 0
        for encoding, values in zip(self.encodings, each_column(rows), strict=True):
            encoded[:, start : start + encoding.width] = encoding.encode(values)
            start += encoding.width
        return encoded

    def padded(self, input_shape: tuple[int, ...]) -> Self:
        return replace(self, width=input_shape[0])

    def to_json(self) -> dict[str, Any]:
        return json.loads(json.dumps({"encoder": "table"} | asdict(self)))

    @classmethod
    def from_json(cls, state: dict[str, Any]) -> Self:
        columns = None
        if state["columns"] is not None:
            columns = tuple(map(Column.from_json, state["columns"]))
        kinds = _kinds(columns, len(state["encodings"]))
        return cls(
            columns, tuple(map(encoding_from_json, kinds, state["encodings"])), state["width"]
        )

    def _as_array(self, rows: RawRows) -> np.ndarray:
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


def auto_bins(n_rows: int, n_numbers: int) -> int:
    """Returns each number's bins: about 150 rows to a bin, within 512 inputs and 400 MB in all."""
    n_bins = min(64, n_rows // 150, min(512, 100_000_000 // n_rows) // max(1, n_numbers))
    return n_bins if n_bins >= 4 else 0


def each_column(rows: RawRows) -> Iterator[Any]:
    """Yields parsed rows by column: a Categorical for a category, else float64."""
    if isinstance(rows, np.ndarray):
        return (values.astype(np.float64) for values in rows.T)
    return (
        values.array if values.dtype == "category" else values.to_numpy()
        for _, values in rows.items()
    )


def _kinds(columns: tuple[Column, ...] | None, n_columns: int) -> list[str]:
    return ["number"] * n_columns if columns is None else [column.kind for column in columns]
