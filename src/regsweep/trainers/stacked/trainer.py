"""The trainer of built-in networks and of a user's `nn.Module`."""

import time
import warnings
from typing import Any

import numpy as np
import pytorch_lightning as pl
from pytorch_lightning.plugins.environments import LightningEnvironment

from ...data.dataset import Dataset
from ...nn.trained import TrainedNetwork
from ..base import Trainer
from ..jobs import (
    HeldOutInputs,
    HeldOutJob,
    Inspection,
    InspectJob,
    Job,
    ProbeJob,
    Snapshot,
    TrainJob,
)
from .device_dataset import DeviceDataset
from .inspection import inspect
from .module import CohortModule
from .probes import probe


class StackedTrainer(Trainer):
    """Keeps the last dataset on its device between jobs."""

    _rows: DeviceDataset | None = None

    def inspect(self, job: InspectJob, data: Dataset) -> Inspection:
        return inspect(job, self._on_device(data))

    def train(self, job: TrainJob, data: Dataset) -> list[Snapshot]:
        return train_cohort(job, self._on_device(data))

    def test(self, job: HeldOutJob, data: HeldOutInputs) -> np.ndarray:
        member = job.snapshot.member
        assert job.snapshot.state is not None
        layout = data.layouts[member.fold]
        network = TrainedNetwork(
            member, job.snapshot.state, layout.shape, data.task, data.n_outputs, self.device
        )
        return network.predict(data.x[member.fold])

    def run(self, job: Job, data: Any) -> Any:
        if isinstance(job, ProbeJob):
            return probe(job.snapshot, data)
        return super().run(job, data)

    def _on_device(self, dataset: Dataset) -> DeviceDataset:
        if self._rows is None or self._rows.dataset is not dataset:
            self._rows = DeviceDataset(dataset, self.device)
        return self._rows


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
