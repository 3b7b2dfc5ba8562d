"""The prediction that ignores the inputs, which a model must beat to have learnt anything."""

import numpy as np

from ...data.dataset import Dataset


def predict_constant(dataset: Dataset, n_rows: int, metric: str) -> np.ndarray:
    """Returns the class shares or the mean of all but the test rows, once for each row.

    For the absolute error it is the median, which is the best constant there.
    """
    if dataset.task == "classification":
        shares = np.bincount(dataset.y, minlength=dataset.n_outputs) / len(dataset.y)
        return np.tile(shares, (n_rows, 1))
    return np.full(n_rows, np.median(dataset.y) if metric == "mae" else dataset.y.mean())
