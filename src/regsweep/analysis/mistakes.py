"""Where the exported model goes wrong on the test rows."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy

from ..results import folder
from .evidence import Evidence


@dataclass(frozen=True)
class Confusions:
    """A classifier's guesses. `y` and `guesses` are (rows,), and index `labels`."""

    labels: list[str]
    y: np.ndarray
    guesses: np.ndarray

    @property
    def n_wrong(self) -> int:
        return int((self.y != self.guesses).sum())

    def count(self) -> np.ndarray:
        """Returns (true classes, guessed classes)."""
        counts = np.zeros((len(self.labels), len(self.labels)), dtype=int)
        np.add.at(counts, (self.y, self.guesses), 1)
        return counts

    def commonest(self, n_most: int) -> list[tuple[str, str, int]]:
        """Returns the true label, the wrong guess and the number of rows."""
        is_wrong = self.y != self.guesses
        pairs = zip(self.y[is_wrong].tolist(), self.guesses[is_wrong].tolist(), strict=True)
        return [
            (self.labels[true], self.labels[guess], n_rows)
            for (true, guess), n_rows in Counter(pairs).most_common(n_most)
        ]


@dataclass(frozen=True)
class Residuals:
    """A regression's predictions. Both arrays are (rows,)."""

    y: np.ndarray
    predicted: np.ndarray

    @property
    def values(self) -> np.ndarray:
        return self.y - self.predicted

    def describe(self) -> str:
        return f"mean {self.values.mean():+.3g}, standard deviation {self.values.std():.3g}"


def find_mistakes(evidence: Evidence, out: Path) -> Confusions | Residuals | None:
    """Returns None if the results folder holds no test predictions."""
    path = out / folder.TEST_PREDICTIONS
    if not path.is_file():
        return None
    tensors = safetensors.numpy.load_file(path)
    predicted = tensors["exported"]
    if predicted.ndim == 1:
        return Residuals(tensors["y"], predicted)
    classes = evidence.study.data.classes or range(predicted.shape[1])
    return Confusions([str(label) for label in classes], tensors["y"], predicted.argmax(axis=1))
