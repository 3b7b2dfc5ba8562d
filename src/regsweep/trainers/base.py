"""What a worker needs of any kind of model."""

import time
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any

from ..config.catalogue import REGULARISERS, regulariser_of
from ..core.errors import InputError
from .jobs import HeldOutJob, Inspection, InspectJob, Job, Snapshot, TrainJob


class Trainer(ABC):
    """Runs jobs on one device. `data` is the shared value that comes with the job."""

    def __init__(self, device: str) -> None:
        self.device = device

    @abstractmethod
    def inspect(self, job: InspectJob, data: Any) -> Inspection:
        """Takes a few steps, and raises an InputError if the search could not work."""

    @abstractmethod
    def train(self, job: TrainJob, data: Any) -> list[Snapshot]:
        """Returns the members at the job's last epoch, at their own end, or when its time is up."""

    @abstractmethod
    def test(self, job: HeldOutJob, data: Any) -> Any: ...

    def run(self, job: Job, data: Any) -> Any:
        """Returns a job's result. A trainer that has jobs of its own extends this."""
        match job:
            case InspectJob():
                return self.inspect(job, data)
            case TrainJob():
                return self._train_timed(job, data)
            case HeldOutJob():
                return self.test(job, data)
        raise TypeError(f"{type(self).__name__} runs no {type(job).__name__}")

    def _train_timed(self, job: TrainJob, data: Any) -> list[Snapshot]:
        start = time.monotonic()
        snapshots = self.train(job, data)
        share = (time.monotonic() - start) / len(snapshots)
        return [replace(snapshot, seconds=share) for snapshot in snapshots]


def no_effect(key: str) -> InputError:
    """Returns the refusal of a key whose values all train alike."""
    regulariser = REGULARISERS.get(regulariser_of(key))
    if regulariser and regulariser.acts_on in ("inputs", "activations"):
        return InputError(
            f"{key} has no effect: no dropout layer of the model is used; call one, or set {key}=0"
        )
    return InputError(
        f"{key} is searched, but changes nothing in the first steps; take it out of the space or, "
        "if it acts only later, set search.check_effect=false"
    )
