"""Scores a cohort after an epoch, with dropout off and no penalty."""

from collections.abc import Sequence

import numpy as np

from ...config.member import Member
from ...nn.network import Network, chunk_rows, predict, sample_thinned
from ...scoring.metrics import METRICS
from .device_dataset import DeviceDataset

# The training score comes from an even sample of the training rows: a sixteenth of them, within these bounds.
_TRAIN_SAMPLE = (256, 2048)
# A regression output this many standard deviations from the mean has diverged, even if it has not overflowed yet.
_DIVERGED_OUTPUT = 1e4


class Scorer:
    def __init__(
        self, rows: DeviceDataset, network: Network, members: Sequence[Member], metric: str
    ) -> None:
        self._rows, self._network, self._metric = rows, network, METRICS[metric]
        dataset = rows.dataset
        self._folds = [dataset.folds[member.fold] for member in members]
        n_sample = int(np.clip(dataset.n_train() // 16, *_TRAIN_SAMPLE))
        self._train = [
            fold.train[:: max(1, len(fold.train) // n_sample)][:n_sample] for fold in self._folds
        ]
        # A refit has no validation rows, and keeps its last epoch whatever the score.
        self._val = [
            fold.val if len(fold.val) else train
            for fold, train in zip(self._folds, self._train, strict=True)
        ]
        # Every member is padded to the dataset's longest fold, so that its shapes do not depend on its cohort.
        length = n_sample + max(
            n_sample * (members[0].fold >= dataset.n_folds), *(len(f.val) for f in dataset.folds)
        )
        padded = [
            np.resize(np.concatenate(pair), length)
            for pair in zip(self._val, self._train, strict=True)
        ]
        indices = rows.locate(members, padded)
        self._chunks = [indices[:, part] for part in chunk_rows(length, dataset.input_shape)]
        self._thinned = sample_thinned(
            network, [m.seed for m in members], members[0].setting.reg.dropout.mc_samples
        )

    def score(self) -> list[tuple[float, float] | None]:
        """Returns each member's validation and training score, or None if it has diverged."""
        task, y = self._rows.dataset.task, self._rows.dataset.y
        chunks = [
            predict(self._network, self._rows.gather(chunk), task, self._thinned)
            for chunk in self._chunks
        ]
        scores: list[tuple[float, float] | None] = []
        for own, fold, val, train in zip(
            np.concatenate(chunks, 1), self._folds, self._val, self._train, strict=True
        ):
            if not np.abs(own).max() < _DIVERGED_OUTPUT:
                scores.append(None)
                continue
            own = own * fold.target_scale + fold.target_mean if task == "regression" else own
            on_val, on_train = own[: len(val)], own[len(val) : len(val) + len(train)]
            scores.append(
                (self._metric.score(y[val], on_val), self._metric.score(y[train], on_train))
            )
        return scores
