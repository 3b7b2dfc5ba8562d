"""The metrics.

Predictions are class probabilities, (rows, classes), or targets in their own units, (rows,).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..core.errors import InputError

# A metric gives one term per row. The terms' mean is the score, and their spread is that of the
# score under resampling of rows (its influence function), which a confidence interval needs.
RowTerms = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Metric:
    task: str
    higher_is_better: bool
    row_terms: RowTerms

    def score(self, y: np.ndarray, predicted: np.ndarray) -> float:
        return float(self.row_terms(y, predicted).mean())


def _log_loss(y: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    return -np.log(np.maximum(probabilities[np.arange(len(y)), y], 1e-15))


def _accuracy(y: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    return (probabilities.argmax(axis=1) == y).astype(np.float64)


def _balanced_accuracy(y: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    hits = _accuracy(y, probabilities)
    _, classes, counts = np.unique(y, return_inverse=True, return_counts=True)
    recalls = np.bincount(classes, hits) / counts
    return recalls.mean() + (hits - recalls[classes]) * len(y) / (len(counts) * counts[classes])


def _roc_auc(y: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Each class that is present against the rest, from DeLong's placement values."""
    present = np.unique(y)
    if len(present) < 2:
        return np.full(len(y), 0.5)
    terms = np.zeros(len(y))
    classes = present[1:] if probabilities.shape[1] == 2 else present
    for label in classes:
        positive = y == label
        ours = probabilities[positive, label]
        others = probabilities[~positive, label]
        wins = _share_below(ours, others)
        losses = 1 - _share_below(others, ours)
        auc = wins.mean()
        terms[positive] += auc + (wins - auc) / positive.mean()
        terms[~positive] += auc + (losses - auc) / (1 - positive.mean())
    return terms / len(classes)


def _share_below(values: np.ndarray, reference: np.ndarray) -> np.ndarray:
    ordered = np.sort(reference)
    n_below = ordered.searchsorted(values, "left")
    n_up_to = ordered.searchsorted(values, "right")
    return (n_below + n_up_to) / (2 * len(ordered))


def _rmse(y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    squares = np.square(predicted - y)
    rmse = np.sqrt(squares.mean())
    return (squares / rmse + rmse) / 2 if rmse else squares


def _mae(y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return np.abs(predicted - y)


METRICS = {
    "log_loss": Metric("classification", higher_is_better=False, row_terms=_log_loss),
    "accuracy": Metric("classification", higher_is_better=True, row_terms=_accuracy),
    "balanced_accuracy": Metric(
        "classification", higher_is_better=True, row_terms=_balanced_accuracy
    ),
    "roc_auc": Metric("classification", higher_is_better=True, row_terms=_roc_auc),
    "rmse": Metric("regression", higher_is_better=False, row_terms=_rmse),
    "mae": Metric("regression", higher_is_better=False, row_terms=_mae),
}


def metrics_for(task: str) -> dict[str, Metric]:
    return {name: metric for name, metric in METRICS.items() if metric.task == task}


def find_metric(name: str) -> Metric:
    if name not in METRICS:
        raise InputError(f"metric={name}: choose from auto, {', '.join(METRICS)}")
    return METRICS[name]


def check_metric(name: str, task: str) -> None:
    if find_metric(name).task != task:
        raise InputError(
            f"metric={name}: the task is {task}; "
            f"choose from {', '.join(metrics_for(task))}, or set data.task"
        )
