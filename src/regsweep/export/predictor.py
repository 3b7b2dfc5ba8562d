"""Predicts raw rows from an exported model's `data/` folder.

This runs inside the model: each model carries a copy of this module and of all that it imports. So
nothing here needs to read the files of another release.
"""

import json
import math
import threading
import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from ..config.member import Member
from ..core.contents import check_contents
from ..data.encode.base import RawRows
from ..data.encode.reader import InputReader, ReadingOptions, expectations_of
from ..data.encode.restore import encoder_from_json
from ..data.encode.table import TableEncoder
from ..nn.trained import TrainedNetwork
from .isolation import UserModules
from .layout import CODE, DATA, PREDICTION, RECORD, USER_CODE, probability_column

# Encoded rows can be far wider than raw ones, so about this many values are made at a time.
_VALUES_PER_BLOCK = 1 << 22


class UnusableCellsWarning(UserWarning):
    """A few cells of the rows to predict were of no use to the model."""


def _warn(notes: list[str]) -> None:
    for note in notes:
        warnings.warn(note, UnusableCellsWarning, stacklevel=3)


class _Fold:
    """One fold's preprocessing, and the networks that were trained behind it."""

    def __init__(self, entry: dict[str, Any], data: Path, task: str, n_outputs: int) -> None:
        self.encoder = encoder_from_json(entry["encoder"])
        self._scale = entry["target_scale"]
        self._mean = entry["target_mean"]
        sizes = self.encoder.layout, task, n_outputs
        self.networks = [
            TrainedNetwork(
                Member.model_validate(network["member"]),
                (data / network["weights"]).read_bytes(),
                *sizes,
            )
            for network in entry["networks"]
        ]

    def sum_predictions(self, rows: Any, is_parsed: bool) -> Any:
        x = self.encoder.encode(rows) if is_parsed else self.encoder.transform(rows)
        return sum(network.predict(x) * self._scale + self._mean for network in self.networks)


class Predictor:
    """The mean prediction of the exported networks."""

    def __init__(self, data: Path) -> None:
        check_contents(data.parent, only=(CODE, DATA))
        record = json.loads((data / RECORD).read_bytes())
        self._classes = record["classes"]
        self._user_modules = UserModules(data / USER_CODE)
        # A server predicts on several threads, and a network holds state during a pass.
        self._lock = threading.Lock()
        with self._user_modules.building(), torch.random.fork_rng(devices=[]):
            self._folds = [
                _Fold(entry, data, record["task"], len(self._classes) or 1)
                for entry in record["folds"]
            ]
        self._n_networks = sum(len(fold.networks) for fold in self._folds)
        encoder = self._folds[0].encoder
        self._kinds = encoder.input_columns or {}
        self.is_table = bool(self._kinds)
        self._n_inputs = math.prod(encoder.input_shape)
        encoders = (fold.encoder for fold in self._folds)
        self._table_encoders = [each for each in encoders if isinstance(each, TableEncoder)]
        self._expectations = expectations_of(self._table_encoders) if self._table_encoders else []

    def predict(self, rows: Any, **reading: Any) -> pd.DataFrame:
        """Returns `prediction` and each class's probability. A DataFrame's index is kept.

        Args:
            reading: The fields of `ReadingOptions`.
        """
        (predictions,) = self.predict_chunks([rows], **reading)
        return predictions

    def predict_chunks(self, chunks: Iterable[Any], **reading: Any) -> Iterator[pd.DataFrame]:
        """Is `predict` for each part of one input. After the last it warns, or refuses them all."""
        notes: list[str] = []
        yield from self._predict_chunks(chunks, ReadingOptions(**reading), notes)
        _warn(notes)

    def predict_with_notes(self, rows: Any, **reading: Any) -> tuple[pd.DataFrame, list[str]]:
        """Is `predict`, and also returns the text of its warnings."""
        notes: list[str] = []
        (predictions,) = self._predict_chunks([rows], ReadingOptions(**reading), notes)
        _warn(notes)
        return predictions, notes

    def _predict_chunks(
        self, chunks: Iterable[Any], options: ReadingOptions, notes: list[str]
    ) -> Iterator[pd.DataFrame]:
        reader = None
        if self._table_encoders:
            reader = InputReader(self._table_encoders[0], self._expectations, options)
        for chunk in chunks:
            rows: Any = self._as_rows(chunk)
            index = rows.index if isinstance(rows, pd.DataFrame) else None
            if reader and len(rows):
                rows = reader.parse(rows)
            yield self._label(self._average(rows, is_parsed=reader is not None), index)
        if reader:
            notes += reader.finish()

    def _average(self, rows: Any, is_parsed: bool) -> np.ndarray:
        step = max(1, _VALUES_PER_BLOCK // self._n_inputs)
        by_position = rows.iloc if isinstance(rows, pd.DataFrame) else rows
        mean = np.empty((len(rows), len(self._classes)) if self._classes else len(rows))
        with self._lock, self._user_modules.visible(), torch.random.fork_rng(devices=[]):
            for start in range(0, len(rows), step):
                block = by_position[start : start + step]
                total = sum(fold.sum_predictions(block, is_parsed) for fold in self._folds)
                mean[start : start + step] = total / self._n_networks
        return mean

    def _label(self, mean: np.ndarray, index: pd.Index | None) -> pd.DataFrame:
        columns = {PREDICTION: mean}
        if self._classes:
            columns = {PREDICTION: np.array(self._classes)[mean.argmax(axis=1)]}
            columns |= dict(zip(map(probability_column, self._classes), mean.T, strict=True))
        return pd.DataFrame(columns, index=index)

    def _as_rows(self, rows: Any) -> RawRows:
        if isinstance(rows, pd.DataFrame):
            return rows
        if not self.is_table:
            array = np.atleast_1d(rows)
            return array[:, None] if array.ndim == 1 else array
        is_one_row = isinstance(rows, Mapping | pd.Series) and all(
            self._is_one_cell(name, value) for name, value in rows.items()
        )
        return pd.DataFrame([rows] if is_one_row else rows)

    def _is_one_cell(self, name: Any, value: Any) -> bool:
        if not pd.api.types.is_list_like(value):
            return True
        return self._kinds.get(name) == "list" and all(map(pd.api.types.is_number, value))
