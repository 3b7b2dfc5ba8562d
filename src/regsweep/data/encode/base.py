"""The step from raw rows to a network's input. Exported models carry this and the encoders."""

from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import numpy as np

from ...core.layout import InputLayout
from ..table.rows import ParsedRows

if TYPE_CHECKING:
    import pandas as pd

RawRows: TypeAlias = "pd.DataFrame | np.ndarray"
Encodable: TypeAlias = ParsedRows | np.ndarray


class Encoder(Protocol):
    """Preprocessing fitted on one fold's training rows. A row's encoding depends on no other."""

    @property
    def input_shape(self) -> tuple[int, ...]:
        """(features,) or (channels, height, width)."""

    @property
    def input_columns(self) -> dict[str, str] | None:
        """The kind of each column that a table needs. None for arrays and images."""

    @property
    def layout(self) -> InputLayout:
        """The input's shape, and where each column of a table lies in it."""

    def transform(self, rows: RawRows) -> np.ndarray:
        """Returns float32, (rows, *input_shape), for raw rows."""

    def encode(self, rows: Any) -> np.ndarray:
        """Does the same for `Encodable` rows, which are parsed, so that folds share one parse."""

    def padded(self, input_shape: tuple[int, ...]) -> "Encoder":
        """Returns an encoder that appends zeros to fill this shape."""

    def to_json(self) -> dict[str, Any]:
        """Returns plain values from which `encoder_from_json` rebuilds this encoder."""
