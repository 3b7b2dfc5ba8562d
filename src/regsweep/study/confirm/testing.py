"""The only place where the test rows are scored."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from ...results.runs import Run, members_of
from ...results.scores import Difference
from ...scoring.intervals import paired_interval, row_error
from ..search.live import RunContext, train_to_end
from .held_out import HeldOutRows, Tested


class HeldOutScorer:
    """Scores runs on the test rows. Make one only when every choice has been made."""

    def __init__(self, context: RunContext, rows: HeldOutRows) -> None:
        self._context = context
        self.rows = rows
        self._tested: dict[str, Tested] = {}

    def test(
        self, runs: Sequence[Run], n_folds: int | None = None, changes: dict[str, Any] | None = None
    ) -> Tested:
        """Tests each run's members, or only those of its first `n_folds` folds.

        Args:
            changes: Dropout settings to predict with, in place of those that the runs trained with.
        """
        request = repr(([run.name for run in runs], n_folds, changes))
        if request not in self._tested:
            self._tested[request] = self._test(runs, n_folds, changes)
        return self._tested[request]

    def _test(
        self, runs: Sequence[Run], n_folds: int | None, changes: dict[str, Any] | None
    ) -> Tested:
        config = self._context.config
        scheduler = self._context.scheduler
        scheduler.run([train_to_end(runs, self._context, need_weights=True)])
        snapshots = []
        for run in runs:
            changed = run.model_copy(update={"params": run.params | (changes or {})})
            trained = members_of(run, config, scheduler.dataset.n_folds)[:n_folds]
            predictors = members_of(changed, config, scheduler.dataset.n_folds)[:n_folds]
            for member, predictor in zip(trained, predictors, strict=True):
                snapshots.append(replace(scheduler.store.load(member), member=predictor))
        return self.rows.score(snapshots, len(runs))

    def difference(
        self, terms: np.ndarray, reference: np.ndarray | float, level: float = 0.95
    ) -> Difference:
        """Returns the mean of `terms` less that of `reference`, paired by seed and by row."""
        return paired_difference(terms, reference, self.rows.clusters, level)


def paired_difference(
    terms: np.ndarray, reference: np.ndarray | float, clusters: np.ndarray | None, level: float
) -> Difference:
    gaps = terms - reference
    mean, low, high = paired_interval(gaps, clusters, level)
    n_seeds, n_rows = terms.shape
    covers: Literal["seeds and test rows", "seeds", "test rows"] = "seeds and test rows"
    if n_rows == 1:
        covers = "seeds"
    elif n_seeds == 1:
        covers = "test rows"
    return Difference(
        mean=mean, low=low, high=high, covers=covers, row_error=row_error(gaps, clusters)
    )
