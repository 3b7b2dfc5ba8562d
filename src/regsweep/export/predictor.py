"""Predicts raw rows from an exported model's `data/` folder.

This runs inside the model: each model carries a copy of this module and of all that it imports. So
nothing here needs to read the files of another release.
"""

import json
import math
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from ..config.member import Member
from ..data.encode.base import RawRows
from ..data.encode.restore import encoder_from_json
from ..nn.trained import TrainedNetwork
from .isolation import UserModules
from .layout import PREDICTION, RECORD, USER_CODE, probability_column

# Encoded rows can be far wider than raw ones, so about this many values are made at a time.
_VALUES_PER_BLOCK = 1 << 22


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

    def sum_predictions(self, rows: RawRows) -> Any:
        x = self.encoder.transform(rows)
        return sum(network.predict(x) * self._scale + self._mean for network in self.networks)


class Predictor:
    """The mean prediction of the exported networks."""

    def __init__(self, data: Path) -> None:
        record = json.loads((data / RECORD).read_bytes())
        self._classes = record["classes"]
        self._user_modules = UserModules(data / USER_CODE)
        # A server predicts on several threads, and a network holds state during a pass.
        self._lock = threading.Lock()
        with self._user_modules.visible(), torch.random.fork_rng(devices=[]):
            self._folds = [
                _Fold(entry, data, record["task"], len(self._classes) or 1)
                for entry in record["folds"]
            ]
        self._n_networks = sum(len(fold.networks) for fold in self._folds)
        encoder = self._folds[0].encoder
        self.is_table = bool(encoder.input_columns)
        self._n_inputs = math.prod(encoder.input_shape)

    def predict(self, rows: Any) -> pd.DataFrame:
        """Returns `prediction` and each class's probability. A DataFrame's index is kept."""
        rows = self._as_rows(rows)
        step = max(1, _VALUES_PER_BLOCK // self._n_inputs)
        by_position = rows.iloc if isinstance(rows, pd.DataFrame) else rows
        mean = np.empty((len(rows), len(self._classes)) if self._classes else len(rows))
        with self._lock, self._user_modules.visible(), torch.random.fork_rng(devices=[]):
            for start in range(0, len(rows), step):
                block = by_position[start : start + step]
                mean[start : start + step] = (
                    sum(fold.sum_predictions(block) for fold in self._folds) / self._n_networks
                )
        columns = {PREDICTION: mean}
        if self._classes:
            columns = {PREDICTION: np.array(self._classes)[mean.argmax(axis=1)]}
            columns |= dict(zip(map(probability_column, self._classes), mean.T, strict=True))
        return pd.DataFrame(columns, index=rows.index if isinstance(rows, pd.DataFrame) else None)

    def _as_rows(self, rows: Any) -> RawRows:
        if isinstance(rows, pd.DataFrame):
            return rows
        if not self.is_table:
            array = np.atleast_1d(rows)
            return array[:, None] if array.ndim == 1 else array
        is_one_row = isinstance(rows, Mapping | pd.Series) and all(
            np.ndim(cell) == 0 for _, cell in rows.items()
        )
        return pd.DataFrame([rows] if is_one_row else rows)
