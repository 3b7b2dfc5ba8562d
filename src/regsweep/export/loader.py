"""An exported model's entry point, which its MLmodel file names. Each model carries its own copy.

Later releases call `_load_pyfunc(data).get_raw_model().predict(rows)` on today's models, and catch
their `InputError`.
"""

from pathlib import Path
from typing import Any

import pandas as pd

from ..core.errors import InputError
from .predictor import Predictor


class _Pyfunc:
    """The model as MLflow sees it, and as a server's clients do."""

    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor

    def get_raw_model(self) -> Predictor:
        return self._predictor

    def predict(self, rows: Any, params: dict[str, Any] | None = None) -> pd.DataFrame:
        from mlflow.exceptions import MlflowException

        reading = dict(params or {})
        wants_warnings = reading.pop("warnings", False)
        try:
            predictions, notes = self._predictor.predict_with_notes(self._checked(rows), **reading)
        except InputError as error:  # the server passes on the message of no other kind of error
            raise MlflowException.invalid_parameter_value(str(error)) from None
        if wants_warnings:  # a server passes on nothing but this table
            predictions["warnings"] = ""
            predictions.iloc[:1, -1] = "\n".join(notes)
        return predictions

    def _checked(self, rows: Any) -> Any:
        if not isinstance(rows, pd.DataFrame):
            return rows
        if not self._predictor.is_table and "path" in rows.columns:
            # Otherwise any client could make a server read the server's own files.
            raise InputError(
                "send pixels, not paths; "
                "`regsweep predict` and get_raw_model().predict read image files"
            )
        # MLflow takes lists of nothing but text for one row's cells.
        is_nested = len(rows) == 1 and all(map(_is_list_of_text, rows.iloc[0]))
        if self._predictor.is_table and is_nested:
            return pd.DataFrame(rows.iloc[0].to_dict())
        return rows


def _is_list_of_text(cell: Any) -> bool:
    return isinstance(cell, list) and all(isinstance(item, str) for item in cell)


def _load_pyfunc(data_path: str) -> _Pyfunc:
    return _Pyfunc(Predictor(Path(data_path)))
