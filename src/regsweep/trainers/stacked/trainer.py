"""Runs a training job on the cohort trainer."""

import time
import warnings

import pytorch_lightning as pl
from pytorch_lightning.plugins.environments import LightningEnvironment

from ..jobs import Snapshot, TrainJob
from .device_dataset import DeviceDataset
from .module import CohortModule


def train_cohort(job: TrainJob, rows: DeviceDataset) -> list[Snapshot]:
    """Returns the members' snapshots at the job's last epoch, at their own end, or when its time is up."""
    deadline = time.monotonic() + job.seconds
    snapshots = {snapshot.member.key: snapshot for snapshot in job.snapshots}
    active = list(job.snapshots)
    while active:
        module = CohortModule(active, rows, job.objective, deadline)
        _fit(module, range(active[0].progress.epochs, job.until))
        active = module.snapshots()
        snapshots |= {snapshot.member.key: snapshot for snapshot in active}
        if time.monotonic() > deadline:
            break
        active = [
            s for s in active if s.progress.status == "running" and s.progress.epochs < job.until
        ]
    return list(snapshots.values())


def _fit(module: CohortModule, epochs: range) -> None:
    # Lightning's hints (no optimiser, an unused GPU) concern modules that leave such things to it.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        trainer = pl.Trainer(
            accelerator="cpu",  # the module keeps its tensors on its rows' device
            devices=1,
            max_epochs=1,
            barebones=True,
            plugins=[
                LightningEnvironment()
            ],  # or else Lightning takes a SLURM job's tasks for its own ranks
        )
        trainer.fit(module, epochs)
