"""The check before every sweep: a few steps show what each setting reaches, and how fast it is."""

import time

import numpy as np
import torch

from ...config.member import Member
from ...scoring.objective import Objective
from ..base import no_effect
from ..jobs import Inspection, InspectJob, Snapshot
from ..progress import Progress
from .device_dataset import DeviceDataset
from .training import CohortTraining

_TIMED_SECONDS = 0.1


@torch.no_grad()
@np.errstate(all="ignore")
def inspect(job: InspectJob, rows: DeviceDataset) -> Inspection:
    training = _start(job.member, rows, job.objective)
    first_rows = rows.shuffle(job.member, epoch=0)[0]
    batch = rows.gather(rows.locate([job.member], [first_rows]))
    training.network.check(batch, is_baseline=False)
    if job.baseline:
        _start(job.baseline, rows, job.objective).network.check(batch, is_baseline=True)
    for key, (first, second) in job.variations.items():
        if _train_alike(_start(first, rows, job.objective), _start(second, rows, job.objective)):
            raise no_effect(key)
    n_weight_bytes = sum(tensor.nbytes for tensor in training.network.tensors().values())
    timed = [Snapshot(member, Progress(), None) for member in job.timed or [job.member]]
    seconds = _time_epoch(CohortTraining(timed, rows, job.objective)) / len(timed)
    return Inspection(training.network.describe(), seconds, n_weight_bytes)


def _start(member: Member, rows: DeviceDataset, objective: Objective) -> CohortTraining:
    return CohortTraining([Snapshot(member, Progress(), None)], rows, objective)


def _train_alike(first: CohortTraining, second: CohortTraining) -> bool:
    first.train_epoch(0, n_steps=2)
    second.train_epoch(0, n_steps=2)
    ours = first.network.tensors()
    theirs = second.network.tensors()
    if ours.keys() != theirs.keys():
        return False
    return all(torch.equal(ours[name], theirs[name]) for name in ours)


def _time_epoch(training: CohortTraining) -> float:
    """Returns the time of an epoch and its validation, from no more of them than is needed."""
    _time_steps(training, 1)  # the first step pays for setting up
    n_steps = 1
    first = seconds = _time_steps(training, n_steps)
    while seconds < _TIMED_SECONDS and n_steps < training.steps_per_epoch:
        n_steps = min(4 * n_steps, training.steps_per_epoch)
        seconds = _time_steps(training, n_steps)
    # Each epoch also pays once for drawing its order and its keys.
    step_seconds = max(0, seconds - first) / (n_steps - 1) if n_steps > 1 else first
    later_steps = training.steps_per_epoch - n_steps
    return seconds + later_steps * step_seconds + training.scorer.estimate_seconds()


def _time_steps(training: CohortTraining, n_steps: int) -> float:
    start = time.perf_counter()
    training.train_epoch(0, n_steps)
    training.optimiser.bound.cpu()  # waits for a GPU
    return time.perf_counter() - start
