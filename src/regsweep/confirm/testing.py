"""The only place where test targets are read."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..data.dataset import HeldOut
from ..jobs import PredictJob
from ..metrics import METRICS, metrics_for
from ..records import Run
from ..results.scores import Difference
from ..search.live import Bench, members_of, train_to_end
from ..stats import paired_interval


@dataclass(frozen=True)
class Tested:
    """How some runs did on the test rows.

    Attributes:
        scores: Each metric's mean over the single networks.
        terms: (runs, rows). The study's metric row by row, with folds averaged; see `metrics.RowTerms`.
        ensemble: The networks' mean prediction.
    """

    scores: dict[str, float]
    terms: np.ndarray
    ensemble: np.ndarray
    ensemble_scores: dict[str, float]
    ensemble_terms: np.ndarray


class Examiner:
    """Scores runs on the test rows. Make one only when every choice has been made."""

    def __init__(self, bench: Bench, held_out: HeldOut, scratch: Path) -> None:
        self._bench, self._held_out = bench, held_out
        self._shared = bench.scheduler.executor.share(held_out.x, scratch / "test-rows")

    def test(self, runs: Sequence[Run], n_folds: int | None = None) -> Tested:
        """Tests each run's members, or only those of its first `n_folds` folds."""
        scheduler, y = self._bench.scheduler, self._held_out.y
        dataset, metrics = scheduler.dataset, metrics_for(scheduler.dataset.task)
        scheduler.run([train_to_end(runs, self._bench, need_weights=True)])
        members = [m for run in runs for m in members_of(run, self._bench.config, dataset.n_folds)[:n_folds]]
        jobs = [PredictJob(scheduler.store.load(member), dataset.task, dataset.n_outputs) for member in members]
        folds = [dataset.folds[member.fold] for member in members]
        outputs = scheduler.call(jobs, self._shared)
        predictions = [own * fold.target_scale + fold.target_mean for own, fold in zip(outputs, folds, strict=True)]
        ensemble = np.mean(predictions, axis=0)
        row_terms = METRICS[scheduler.objective.name].row_terms
        return Tested(
            scores={name: float(np.mean([m.score(y, own) for own in predictions])) for name, m in metrics.items()},
            terms=np.reshape([row_terms(y, own) for own in predictions], (len(runs), -1, len(y))).mean(axis=1),
            ensemble=ensemble,
            ensemble_scores={name: metric.score(y, ensemble) for name, metric in metrics.items()},
            ensemble_terms=row_terms(y, ensemble)[None],
        )

    def difference(self, terms: np.ndarray, reference: np.ndarray, level: float = 0.95) -> Difference:
        """Returns the mean of `terms` less that of `reference`, paired by seed and by row."""
        mean, low, high = paired_interval(terms - reference, self._held_out.clusters, level)
        return Difference(
            mean=mean, low=low, high=high, covers="seeds and test rows" if len(terms) > 1 else "test rows"
        )
