"""The test rows, and how finished members do on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from ...data.dataset import Dataset, HeldOut
from ...executors.scheduler import Scheduler
from ...scoring.intervals import paired_interval
from ...scoring.metrics import METRICS, metrics_for
from ...trainers.jobs import HeldOutInputs, HeldOutJob, Snapshot
from .constant import predict_constant


@dataclass(frozen=True)
class Ensemble:
    """The networks' mean prediction, and how it did. `terms` is (1, rows)."""

    predicted: np.ndarray
    scores: dict[str, float]
    terms: np.ndarray


@dataclass(frozen=True)
class Tested:
    """How some runs did on the test rows.

    Attributes:
        scores: Each metric's mean over the single networks.
        terms: (runs, rows). The study's metric row by row, with folds averaged; see
            `metrics.RowTerms`. One column for a LightningModule that gives no row scores.
        ensemble: None for a LightningModule, whose predictions regsweep never sees.
    """

    scores: dict[str, float]
    terms: np.ndarray
    ensemble: Ensemble | None = None


@dataclass(frozen=True)
class Constant:
    """The scores of the prediction that ignores the inputs, and if a model clearly beats it."""

    scores: dict[str, float]
    is_beaten: bool


class HeldOutRows(Protocol):
    """The test rows of one kind of model.

    Attributes:
        y: Their targets, if regsweep holds them.
        clusters: As in `HeldOut`. None takes all rows to be independent.
    """

    y: np.ndarray | None
    clusters: np.ndarray | None

    def score(self, snapshots: Sequence[Snapshot], n_runs: int) -> Tested:
        """Tests the members of some runs, which are listed run by run."""

    def hold_against_constant(self, model: Tested) -> Constant | None:
        """Returns None if regsweep does not hold the targets."""
        return None


class PredictedRows(HeldOutRows):
    """Workers predict the rows, and the driver scores that. So no worker sees their targets."""

    y: np.ndarray

    def __init__(
        self, held_out: HeldOut, dataset: Dataset, scheduler: Scheduler, scratch: Path
    ) -> None:
        self.y = held_out.y
        self.clusters = held_out.clusters
        self._dataset = dataset
        self._scheduler = scheduler
        layouts = tuple(dataset.layout(fold) for fold in range(len(dataset.folds)))
        inputs = HeldOutInputs(held_out.x, layouts, dataset.task, dataset.n_outputs)
        self._shared = scheduler.executor.share(inputs, scratch / "test-rows")

    def score(self, snapshots: Sequence[Snapshot], n_runs: int) -> Tested:
        predictions = self._predict(snapshots)
        mean = np.mean(predictions, axis=0)
        single_scores = {}
        ensemble_scores = {}
        for name, metric in metrics_for(self._dataset.task).items():
            scores = [metric.score(self.y, predicted) for predicted in predictions]
            single_scores[name] = float(np.mean(scores))
            ensemble_scores[name] = metric.score(self.y, mean)
        row_terms = METRICS[self._scheduler.objective.name].row_terms
        terms = [row_terms(self.y, predicted) for predicted in predictions]
        return Tested(
            scores=single_scores,
            terms=np.reshape(terms, (n_runs, -1, len(self.y))).mean(axis=1),
            ensemble=Ensemble(mean, ensemble_scores, row_terms(self.y, mean)[None]),
        )

    def hold_against_constant(self, model: Tested) -> Constant:
        assert model.ensemble
        dataset = self._dataset
        metrics = metrics_for(dataset.task)
        constants = {name: predict_constant(dataset, len(self.y), name) for name in metrics}
        scores = {name: metrics[name].score(self.y, constants[name]) for name in metrics}
        # Class weights shift the probabilities on purpose, which spoils all but their ranking.
        name = self._scheduler.objective.name if dataset.class_weights is None else "roc_auc"
        metric = metrics[name]
        terms = metric.row_terms(self.y, model.ensemble.predicted)
        gaps = terms - metric.row_terms(self.y, constants[name])
        _, low, high = paired_interval(gaps[None], self.clusters)
        return Constant(scores, is_beaten=low > 0 if metric.higher_is_better else high < 0)

    def _predict(self, snapshots: Sequence[Snapshot]) -> list[np.ndarray]:
        jobs = [HeldOutJob(snapshot, self._scheduler.objective) for snapshot in snapshots]
        outputs = self._scheduler.call(jobs, self._shared)
        predictions = []
        for snapshot, output in zip(snapshots, outputs, strict=True):
            fold = self._dataset.folds[snapshot.member.fold]
            predictions.append(output * fold.target_scale + fold.target_mean)
        return predictions


class LoggedRows(HeldOutRows):
    """A LightningModule reads its own test rows, and logs its scores on them."""

    def __init__(self, scheduler: Scheduler) -> None:
        self.y = None
        self.clusters = None
        self._scheduler = scheduler

    def score(self, snapshots: Sequence[Snapshot], n_runs: int) -> Tested:
        jobs = [HeldOutJob(snapshot, self._scheduler.objective) for snapshot in snapshots]
        logs, terms = zip(*self._scheduler.call(jobs, self._scheduler.shared), strict=True)
        scores = {name: float(np.mean([logged[name] for logged in logs])) for name in logs[0]}
        return Tested(scores, np.stack(terms))
