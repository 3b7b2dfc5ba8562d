"""The check before every sweep: takes a few steps, to see what each setting reaches and how long an epoch takes."""

import math
import time

import numpy as np
import torch

from ...config.member import Member
from ...scoring.objective import Objective
from ..base import no_effect
from ..jobs import Inspection, InspectJob, Snapshot
from ..progress import Progress
from .device_dataset import DeviceDataset
from .module import CohortModule

_TIMED_STEPS = 8


@torch.no_grad()
@np.errstate(all="ignore")
def inspect(job: InspectJob, rows: DeviceDataset) -> Inspection:
    module = _start(job.member, rows, job.objective)
    batch = rows.gather(rows.locate([job.member], [rows.shuffle(job.member, 0)[0]]))
    module.network.check(batch, is_baseline=False)
    if job.baseline:
        _start(job.baseline, rows, job.objective).network.check(batch, is_baseline=True)
    for key, pair in job.variations.items():
        first, second = (_start(member, rows, job.objective) for member in pair)
        if _train_alike(first, second):
            raise no_effect(key)
    module.train_epoch(0, _TIMED_STEPS)  # the first steps pay for setting up
    start = time.perf_counter()
    module.train_epoch(0, _TIMED_STEPS)
    module.optimiser.bound.cpu()  # waits for a GPU
    step_seconds = (time.perf_counter() - start) / min(_TIMED_STEPS, module.steps_per_epoch)
    return Inspection(module.network.describe(), step_seconds * module.steps_per_epoch)


def _start(member: Member, rows: DeviceDataset, objective: Objective) -> CohortModule:
    return CohortModule([Snapshot(member, Progress(), None)], rows, objective, math.inf)


def _train_alike(first: CohortModule, second: CohortModule) -> bool:
    for module in (first, second):
        module.train_epoch(0, 2)
    ours, theirs = first.network.tensors(), second.network.tensors()
    return ours.keys() == theirs.keys() and all(
        torch.equal(ours[name], theirs[name]) for name in ours
    )
