"""The step from raw rows to a network's input. Exported models carry this module and the encoders."""

from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import numpy as np

from .pixel_encoder import PixelEncoder
from .plain_encoder import PlainEncoder

if TYPE_CHECKING:
    import pandas as pd

Rows: TypeAlias = "pd.DataFrame | np.ndarray"


class Encoder(Protocol):
    """Preprocessing that was fitted on one fold's training rows. A row's encoding never depends on other rows."""

    @property
    def input_shape(self) -> tuple[int, ...]:
        """(features,) or (channels, height, width)."""

    @property
    def input_columns(self) -> dict[str, str] | None:
        """The kind of each column that a table needs: number, category, boolean or date. None for arrays and images."""

    def transform(self, rows: Rows) -> np.ndarray:
        """Returns float32, (rows, *input_shape), for raw rows."""

    def encode(self, rows: Rows) -> np.ndarray:
        """Does the same for rows that are already parsed, so that all folds share one parse."""

    def padded(self, input_shape: tuple[int, ...]) -> "Encoder":
        """Returns an encoder that appends zeros to fill this shape."""

    def to_json(self) -> dict[str, Any]:
        """Returns plain values from which `encoder_from_json` rebuilds this encoder."""


def encoder_from_json(state: dict[str, Any]) -> Encoder:
    """Rebuilds an encoder from its `to_json`."""
    if state["encoder"] == "pixels":
        return PixelEncoder.from_json(state)
    if state["encoder"] == "plain":
        return PlainEncoder(tuple(state["input_shape"]))
    from .table_encoder import TableEncoder  # images need no pandas, which is slow to import

    return TableEncoder.from_json(state)
