"""A worker's entry point: sets up its process, and runs any job."""

import logging
import warnings
from typing import Any

import threadpoolctl
import torch

from ..data.loaders import UserLoaders
from ..nn.trained import TrainedNetwork
from .jobs import InspectJob, Job, OwnTestJob, PredictJob, ProbeJob, SampleJob
from .lightning.inspection import inspect_own
from .lightning.sample import sample_own_data
from .lightning.trainer import test_own, train_own
from .stacked.device_dataset import DeviceDataset
from .stacked.inspection import inspect
from .stacked.probes import probe
from .stacked.trainer import train_cohort


def prepare_process() -> None:
    """Makes this process a worker: one thread, so that bits do not depend on the number of cores, and quiet."""
    torch.set_num_threads(1)
    threadpoolctl.threadpool_limits(1)
    torch.set_flush_denormal(
        True
    )  # decayed weights and idle moments sink to denormals, which are many times slower
    for name in ("pytorch_lightning", "lightning", "lightning_fabric", "lightning.pytorch"):
        logging.getLogger(name).setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", module=r"(pytorch_)?lightning")


class Runner:
    """Runs jobs on one device, and keeps the last dataset there between them."""

    def __init__(self, device: str) -> None:
        self.device = device
        self._rows: DeviceDataset | None = None
        if device != "cpu":
            torch.cuda.set_device(torch.device(device).index or 0)
            torch.backends.cudnn.deterministic = True
            torch.backends.cudnn.allow_tf32 = False

    def run(self, job: Job, shared: Any) -> Any:
        """Returns a job's result. `shared` is the input that the job's class names."""
        if isinstance(job, OwnTestJob):
            return test_own(job, shared, self.device)
        if isinstance(job, SampleJob):
            return sample_own_data(job.member, shared)
        if isinstance(job, PredictJob):
            member, weights = job.snapshot.member, job.snapshot.state
            assert weights is not None
            x = shared[member.fold]
            return TrainedNetwork(
                member, weights, x.shape[1:], job.task, job.n_outputs, self.device
            ).predict(x)
        if isinstance(job, ProbeJob):
            return probe(job.snapshot, shared)
        if isinstance(shared, UserLoaders):
            return (
                inspect_own(job, shared, self.device)
                if isinstance(job, InspectJob)
                else train_own(job, shared, self.device)
            )
        if self._rows is None or self._rows.dataset is not shared:
            self._rows = DeviceDataset(shared, self.device)
        return (
            inspect(job, self._rows)
            if isinstance(job, InspectJob)
            else train_cohort(job, self._rows)
        )
