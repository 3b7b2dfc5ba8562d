"""The only place where the test rows are scored."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from ...core.files import LARGE_BYTES
from ...results.runs import Run, is_supplementary, members_of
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
        self._kept: set[str] = set()

    def keep_weights_of(self, runs: Sequence[Run]) -> None:
        """Names runs whose weights are wanted after their test."""
        self._kept.update(run.name for run in runs)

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
        snapshots = []
        for run in self._with_weights(runs):
            changed = run.model_copy(update={"params": run.params | (changes or {})})
            trained = members_of(run, config, scheduler.dataset.n_folds)[:n_folds]
            predictors = members_of(changed, config, scheduler.dataset.n_folds)[:n_folds]
            for member, predictor in zip(trained, predictors, strict=True):
                snapshots.append(replace(scheduler.store.load(member), member=predictor))
        return self.rows.score(snapshots, len(runs))

    def _with_weights(self, runs: Sequence[Run]) -> Iterator[Run]:
        """Yields each run while its weights are on the disk, training again those that are not.

        Runs that were deleted for room are trained a few at a time, and deleted again.
        """
        context = self._context
        scheduler = context.scheduler
        store = scheduler.store
        deleted = [
            run
            for run in runs
            if is_supplementary(run, context.config) and not store.size(run.members[0])
        ]
        others = [run for run in runs if run not in deleted]
        scheduler.run([train_to_end(others, context, need_weights=True)])
        for run in runs:
            if run in deleted and not store.size(run.members[0]):
                batch = deleted[deleted.index(run) :][: scheduler.executor.n_workers]
                scheduler.run([train_to_end(batch, context, need_weights=True)])
            yield run
            is_large = store.size(run.members[0]) > LARGE_BYTES
            if run in deleted and is_large and run.name not in self._kept:
                for key in run.members:
                    store.discard_state(key)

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
