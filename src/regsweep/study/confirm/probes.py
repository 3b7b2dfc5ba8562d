"""Measurements of trained networks, other than their scores."""

from collections.abc import Sequence

import numpy as np

from ...results.runs import Run, members_of
from ...scoring.intervals import paired_interval
from ...trainers.jobs import ProbeJob
from ..search.live import RunContext


def probe_runs(runs: Sequence[Run], context: RunContext) -> dict[str, tuple[float, float, float]]:
    """Returns each measurement's mean, and the ends of its 95% interval over seeds. Only built-in networks have any."""
    if not context.config.capabilities.builds_layers:
        return {}
    scheduler = context.scheduler
    members = [
        member
        for run in runs
        for member in members_of(run, context.config, scheduler.dataset.n_folds)
    ]
    results = scheduler.call(
        [ProbeJob(scheduler.store.load(member)) for member in members], scheduler.shared
    )
    by_seed = {
        name: np.reshape([own[name] for own in results], (len(runs), -1)).mean(axis=1)
        for name in results[0]
    }
    return {name: paired_interval(values[:, None]) for name, values in by_seed.items()}
