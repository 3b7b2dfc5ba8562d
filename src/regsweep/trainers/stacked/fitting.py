"""Trains a cohort under Lightning's Trainer."""

import time
import warnings

import numpy as np
import pytorch_lightning as pl
import torch
from pytorch_lightning.plugins.environments import LightningEnvironment

from ...config.cohort import agreed
from ..jobs import Snapshot, TrainJob
from .device_dataset import DeviceDataset
from .training import CohortTraining


class _CohortModule(pl.LightningModule):
    """One Lightning batch is a whole epoch: Lightning's cost per batch exceeds a small step's.

    Fitting stops when any member ends, or when the deadline passes.
    """

    def __init__(self, cohort: CohortTraining, deadline: float) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.cohort = cohort
        self._deadline = deadline

    def configure_optimizers(self) -> None:
        return None

    def training_step(self, epoch: int) -> None:
        # A diverging member overflows, and the scorer says so.
        with torch.no_grad(), np.errstate(all="ignore"):
            self.cohort.train_epoch(epoch)
            self.cohort.validate_epoch()
        has_ended = any(progress.status != "running" for progress in self.cohort.progress)
        if has_ended or time.monotonic() > self._deadline:
            self.trainer.should_stop = True


def train_cohort(job: TrainJob, rows: DeviceDataset) -> list[Snapshot]:
    """Returns the members at the job's last epoch, at their own end, or when its time is up."""
    deadline = time.monotonic() + job.seconds
    snapshots = {snapshot.member.key: snapshot for snapshot in job.snapshots}
    active = list(job.snapshots)
    while active:
        epochs = range(agreed([snapshot.progress.epochs for snapshot in active]), job.until)
        trained = _fit(CohortTraining(active, rows, job.objective), epochs, deadline)
        snapshots |= {snapshot.member.key: snapshot for snapshot in trained}
        if time.monotonic() > deadline:
            break
        active = [snapshot for snapshot in trained if snapshot.progress.is_short_of(job.until)]
    return list(snapshots.values())


def _fit(cohort: CohortTraining, epochs: range, deadline: float) -> list[Snapshot]:
    module = _CohortModule(cohort, deadline)
    # Lightning's hints (no optimiser, an unused GPU) concern modules that leave such things to it.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        trainer = pl.Trainer(
            accelerator="cpu",  # the cohort keeps its tensors on its rows' device
            devices=1,
            max_epochs=1,
            barebones=True,
            # Or else Lightning takes a SLURM job's tasks for its own ranks.
            plugins=[LightningEnvironment()],
        )
        try:
            trainer.fit(module, epochs)
        finally:
            # Module and Trainer refer to each other, and would keep the tensors until a collection.
            del module.cohort
    return cohort.snapshots()
