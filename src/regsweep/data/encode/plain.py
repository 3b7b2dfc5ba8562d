"""Passes arrays on as stored, for a model that takes token numbers or does its own scaling."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ...core.errors import InputError
from ...core.layout import InputLayout
from .base import RawRows


@dataclass(frozen=True)
class PlainEncoder:
    input_shape: tuple[int, ...]

    @classmethod
    def fit(cls, rows: np.ndarray) -> Self:
        return cls(rows.shape[1:])

    @property
    def input_columns(self) -> None:
        return None

    @property
    def layout(self) -> InputLayout:
        return InputLayout(self.input_shape)

    def transform(self, rows: RawRows) -> np.ndarray:
        try:
            encoded = self.encode(rows).reshape(len(rows), *self.input_shape)
        except (TypeError, ValueError):
            raise InputError(f"each row should be numbers of shape {self.input_shape}") from None
        if not np.isfinite(encoded).all():
            raise InputError("the rows hold NaN or infinity, and training's did not; replace them")
        return encoded

    def encode(self, rows: RawRows) -> np.ndarray:
        return np.ascontiguousarray(rows, dtype=np.float32)

    def padded(self, input_shape: tuple[int, ...]) -> Self:
        return self

    def to_json(self) -> dict[str, Any]:
        return {"encoder": "plain", "input_shape": list(self.input_shape)}

    @classmethod
    def from_json(cls, state: dict[str, Any]) -> Self:
        return cls(tuple(state["input_shape"]))
