"""Data as training sees it: encoded rows and the folds that index them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..core.layout import ColumnSpan, InputLayout

Task = Literal["classification", "regression"]


@dataclass(frozen=True)
class Fold:
    """One division of the non-test rows, as positions in `Dataset.y`.

    Attributes:
        target_mean: With `target_scale`, standardises a regression target. Fitted on this fold's
            training rows.
        columns: Where this fold's encoder puts each column of a table.
    """

    train: np.ndarray
    val: np.ndarray
    target_mean: float = 0.0
    target_scale: float = 1.0
    columns: tuple[ColumnSpan, ...] = ()


@dataclass(frozen=True)
class Dataset:
    """All that a worker may see while it trains. It holds no test rows.

    Attributes:
        x: float32, (folds, rows, *input_shape). Every non-test row, as each fold's encoder gives
            it. The input shape is (features,) or (channels, height, width).
        y: (rows,). int64 class numbers, or float64 targets in their own units.
        folds: The validation folds. For a refit, one more follows, which trains on every row and
            validates on none.
        n_outputs: The number of classes, or 1 for regression.
        class_weights: float32, (classes,), or None to weigh all alike.
        rotates: A run trains on one of the folds, not on all: a trial on the first, and each fresh
            seed on the next.
    """

    task: Task
    x: np.ndarray
    y: np.ndarray
    folds: tuple[Fold, ...]
    n_outputs: int
    class_weights: np.ndarray | None = None
    rotates: bool = False

    @property
    def input_shape(self) -> tuple[int, ...]:
        return self.x.shape[2:]

    @property
    def n_folds(self) -> int:
        """The number of validation folds."""
        return sum(len(fold.val) > 0 for fold in self.folds)

    @property
    def n_folds_per_run(self) -> int:
        return 1 if self.rotates else self.n_folds

    def layout(self, fold: int) -> InputLayout:
        return InputLayout(self.input_shape, self.folds[fold].columns)

    def n_train(self, fold: int = 0) -> int:
        """Returns the rows in an epoch. Validation folds share a count, to share a cohort."""
        peers = self.folds[: self.n_folds] if fold < self.n_folds else [self.folds[fold]]
        return max(len(peer.train) for peer in peers)


@dataclass(frozen=True)
class HeldOut:
    """The test rows. Their targets never leave the driver.

    Attributes:
        x: float32, (folds, rows, *input_shape).
        y: (rows,), as in `Dataset`.
        clusters: int64, (rows,), numbered from 0. Rows that are not independent (a group, a block
            of time, copies of one row) share a number.
    """

    x: np.ndarray
    y: np.ndarray
    clusters: np.ndarray
