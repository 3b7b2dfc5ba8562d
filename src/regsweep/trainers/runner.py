"""A worker's entry point: sets up its process, and runs any job."""

import logging
import warnings
from functools import partial
from typing import Any

import threadpoolctl
import torch

from ..data.dataset import Dataset
from ..data.loaders import UserLoaders
from .base import Trainer
from .jobs import HeldOutInputs, Job
from .lightning.trainer import LightningTrainer
from .stacked.trainer import StackedTrainer
from .watch import FileWatch, WatchedJob


def prepare_process() -> None:
    """Makes this process a worker: quiet, and on one thread so that cores do not change bits."""
    torch.set_num_threads(1)
    threadpoolctl.threadpool_limits(1)
    # Decayed weights and idle moments sink to denormals, which are many times slower.
    torch.set_flush_denormal(True)
    for name in ("pytorch_lightning", "lightning", "lightning_fabric", "lightning.pytorch"):
        logging.getLogger(name).setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", module=r"(pytorch_)?lightning")


class Runner:
    """Runs jobs on one device. The data that comes with a job says which trainer it is for."""

    def __init__(self, device: str) -> None:
        if device != "cpu":
            torch.cuda.set_device(torch.device(device).index or 0)
            torch.backends.cudnn.deterministic = True
            torch.backends.cudnn.allow_tf32 = False
        self._watch = FileWatch()
        stacked = StackedTrainer(device)
        self._trainers: dict[type, Trainer] = {
            Dataset: stacked,
            HeldOutInputs: stacked,
            UserLoaders: LightningTrainer(device),
        }

    def run(self, job: Job | WatchedJob, shared: Any) -> Any:
        if isinstance(job, WatchedJob):
            return self._watch.run(partial(self.run, job.job, shared))
        return self._trainers[type(shared)].run(job, shared)
