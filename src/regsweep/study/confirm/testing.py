"""The only place where the test rows are scored."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ...data.dataset import Dataset, HeldOut
from ...results.runs import Run, members_of
from ...results.scores import Difference
from ...scoring.intervals import paired_interval
from ...scoring.metrics import METRICS, metrics_for
from ...trainers.jobs import OwnTestJob, PredictJob, Snapshot
from ..search.live import RunContext, train_to_end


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
        terms: (runs, rows). The study's metric row by row, with folds averaged; see `metrics.RowTerms`. One column
            for a LightningModule that gives no row scores.
        ensemble: None for a LightningModule, whose predictions regsweep never sees.
    """

    scores: dict[str, float]
    terms: np.ndarray
    ensemble: Ensemble | None = None


class HeldOutScorer:
    """Scores runs on the test rows. Make one only when every choice has been made.

    Args:
        held_out: None for a LightningModule, which reads its own test rows.
    """

    def __init__(self, context: RunContext, held_out: HeldOut | None, scratch: Path) -> None:
        self._context, self._scheduler, self._held_out = context, context.scheduler, held_out
        if held_out:
            self._shared = context.scheduler.executor.share(held_out.x, scratch / "test-rows")

    def test(
        self, runs: Sequence[Run], n_folds: int | None = None, changes: dict[str, Any] | None = None
    ) -> Tested:
        """Tests each run's members, or only those of its first `n_folds` folds.

        Args:
            changes: Dropout settings to predict with, in place of those that the runs were trained with.
        """
        scheduler, dataset, config = self._scheduler, self._scheduler.dataset, self._context.config
        scheduler.run([train_to_end(runs, self._context, need_weights=True)])
        snapshots = []
        for run in runs:
            predictors = members_of(
                run.model_copy(update={"params": run.params | (changes or {})}),
                config,
                dataset.n_folds,
            )
            for trained, predictor in zip(
                members_of(run, config, dataset.n_folds)[:n_folds], predictors, strict=False
            ):
                snapshots.append(replace(scheduler.store.load(trained), member=predictor))
        if self._held_out and isinstance(dataset, Dataset):
            return self._score(
                self._predict(snapshots, dataset), self._held_out.y, dataset.task, len(runs)
            )
        results = scheduler.call(
            [OwnTestJob(own, scheduler.objective) for own in snapshots], scheduler.shared
        )
        scores = {
            name: float(np.mean([logged[name] for logged, _ in results])) for name in results[0][0]
        }
        return Tested(scores, np.stack([terms for _, terms in results]))

    def difference(
        self, terms: np.ndarray, reference: np.ndarray | float, level: float = 0.95
    ) -> Difference:
        """Returns the mean of `terms` less that of `reference`, paired by seed and by row."""
        mean, low, high = paired_interval(
            terms - reference, self._held_out.clusters if self._held_out else None, level
        )
        n_seeds, n_rows = terms.shape
        covers: Literal["seeds and test rows", "seeds", "test rows"]
        covers = "seeds" if n_rows == 1 else "test rows" if n_seeds == 1 else "seeds and test rows"
        return Difference(mean=mean, low=low, high=high, covers=covers)

    def _predict(self, snapshots: list[Snapshot], dataset: Dataset) -> list[np.ndarray]:
        jobs = [PredictJob(snapshot, dataset.task, dataset.n_outputs) for snapshot in snapshots]
        folds = [dataset.folds[snapshot.member.fold] for snapshot in snapshots]
        outputs = self._scheduler.call(jobs, self._shared)
        return [
            own * fold.target_scale + fold.target_mean
            for own, fold in zip(outputs, folds, strict=True)
        ]

    def _score(
        self, predictions: list[np.ndarray], y: np.ndarray, task: str, n_runs: int
    ) -> Tested:
        metrics, row_terms = metrics_for(task), METRICS[self._scheduler.objective.name].row_terms
        mean = np.mean(predictions, axis=0)
        return Tested(
            scores={
                name: float(np.mean([m.score(y, own) for own in predictions]))
                for name, m in metrics.items()
            },
            terms=np.reshape([row_terms(y, own) for own in predictions], (n_runs, -1, len(y))).mean(
                axis=1
            ),
            ensemble=Ensemble(
                mean,
                {name: m.score(y, mean) for name, m in metrics.items()},
                row_terms(y, mean)[None],
            ),
        )
