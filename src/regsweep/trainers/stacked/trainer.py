"""The trainer of built-in networks and of a user's `nn.Module`."""

from typing import Any

import numpy as np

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
from .fitting import train_cohort
from .inspection import inspect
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
            member, job.snapshot.state, layout, data.task, data.n_outputs, self.device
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
