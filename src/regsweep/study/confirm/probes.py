"""Measurements of trained networks, other than their scores."""

from collections.abc import Sequence

import numpy as np

from ...results.runs import Run, members_of
from ...scoring.intervals import paired_interval
from ...trainers.jobs import ProbeJob
from ..search.live import RunContext


def probe_runs(runs: Sequence[Run], context: RunContext) -> dict[str, tuple[float, float, float]]:
    """Returns each measurement's mean, and the ends of its 95% interval over seeds."""
    if not context.config.capabilities.builds_layers:
        return {}
    scheduler = context.scheduler
    members = [
        member
        for run in runs
        for member in members_of(run, context.config, scheduler.dataset.n_folds)
    ]
    jobs = [ProbeJob(scheduler.store.load(member)) for member in members]
    results = scheduler.call(jobs, scheduler.shared)
    intervals = {}
    for name in results[0]:
        by_seed = np.reshape([result[name] for result in results], (len(runs), -1)).mean(axis=1)
        intervals[name] = paired_interval(by_seed[:, None])
    return intervals
