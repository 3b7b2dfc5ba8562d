"""Scores a cohort after an epoch, with dropout off and no penalty."""

import time

import numpy as np

from ...config.cohort import Cohort, agreed
from ...nn.keys import sample_thinned
from ...nn.network import Network
from ...nn.trained import chunk_rows, predict
from ...scoring.metrics import METRICS
from .device_dataset import DeviceDataset

# The training score comes from an even sixteenth of the training rows, within these bounds.
_TRAIN_SAMPLE = (256, 2048)
# A regression output this many standard deviations from the mean has diverged, overflow or not.
_DIVERGED_OUTPUT = 1e4


class Scorer:
    def __init__(self, rows: DeviceDataset, network: Network, cohort: Cohort, metric: str) -> None:
        dataset = rows.dataset
        self._rows = rows
        self._network = network
        self._metric = METRICS[metric]
        self._folds = [dataset.folds[member.fold] for member in cohort.members]
        n_sample = int(np.clip(dataset.n_train() // 16, *_TRAIN_SAMPLE))
        self._parts: list[tuple[np.ndarray, np.ndarray]] = []
        for fold in self._folds:
            train = fold.train[:: max(1, len(fold.train) // n_sample)][:n_sample]
            # A refit has no validation rows, and keeps its last epoch whatever the score.
            val = fold.val if len(fold.val) else train
            self._parts.append((val, train))

        # All are padded to the dataset's longest fold, so that shapes do not depend on the cohort.
        n_val = max(len(fold.val) for fold in dataset.folds)
        if agreed([member.fold >= dataset.n_folds for member in cohort.members]):
            n_val = max(n_val, n_sample)
        length = n_val + n_sample
        padded = [np.resize(np.concatenate(parts), length) for parts in self._parts]
        indices = rows.locate(cohort.members, padded)
        self._chunks = [indices[:, part] for part in chunk_rows(length, dataset.input_shape)]
        n_samples = cohort.shared(lambda setting: setting.reg.dropout.mc_samples)
        seeds = [member.seed for member in cohort.members]
        self._thinned = sample_thinned(network, seeds, n_samples)

    def score(self) -> list[tuple[float, float] | None]:
        """Returns each member's validation and training score, or None if it has diverged."""
        task = self._rows.dataset.task
        chunks = []
        for chunk in self._chunks:
            chunks.append(predict(self._network, self._rows.gather(chunk), task, self._thinned))
        predictions = np.concatenate(chunks, axis=1)
        return [self._score_member(*numbered) for numbered in enumerate(predictions)]

    def estimate_seconds(self) -> float:
        """Returns about how long `score` takes, from its first rows."""
        first = self._chunks[0]
        start = time.perf_counter()
        predict(self._network, self._rows.gather(first), self._rows.dataset.task, self._thinned)
        n_rows = sum(chunk.shape[1] for chunk in self._chunks)
        return (time.perf_counter() - start) * n_rows / first.shape[1]

    def _score_member(self, position: int, predicted: np.ndarray) -> tuple[float, float] | None:
        if not np.abs(predicted).max() < _DIVERGED_OUTPUT:  # also true of NaN
            return None
        dataset = self._rows.dataset
        if dataset.task == "regression":
            fold = self._folds[position]
            predicted = predicted * fold.target_scale + fold.target_mean
        val, train = self._parts[position]
        val_score = self._metric.score(dataset.y[val], predicted[: len(val)])
        train_score = self._metric.score(dataset.y[train], predicted[len(val) :][: len(train)])
        return val_score, train_score
