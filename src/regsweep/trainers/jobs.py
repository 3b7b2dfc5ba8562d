"""The boundary between driver and workers: a worker takes a job and returns a result.

Each job comes with one large value that the driver has shared beforehand: the `TrainingData`,
unless the job says otherwise.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from ..config.member import Member
from ..core.layout import InputLayout
from ..data.dataset import Dataset
from ..data.loaders import UserLoaders
from ..scoring.objective import Objective
from .progress import Progress

# A job returns at the first epoch's end after this long, which bounds what a crash can lose.
JOB_SECONDS = 40.0

TrainingData: TypeAlias = Dataset | UserLoaders


@dataclass(frozen=True)
class HeldOutInputs:
    """The test rows without their targets: (folds, rows, *input_shape), with each fold's layout."""

    x: np.ndarray
    layouts: tuple[InputLayout, ...]
    task: str
    n_outputs: int


@dataclass(frozen=True)
class Snapshot:
    """A member at an epoch's end.

    Attributes:
        state: Tensors in safetensors format: all that training needs to go on, or only the kept
            weights once finished. None before the first epoch, and after a divergence.
    """

    member: Member
    progress: Progress
    state: bytes | None


@dataclass(frozen=True)
class TrainJob:
    """Takes a cohort from one epoch towards a later one. It returns new snapshots."""

    snapshots: tuple[Snapshot, ...]
    until: int
    objective: Objective
    seconds: float = JOB_SECONDS


@dataclass(frozen=True)
class HeldOutJob:
    """Runs a finished member over the test rows.

    Given `HeldOutInputs`, it returns predictions. Given `UserLoaders`, it returns the metrics
    that the module logs, and the objective's row terms.
    """

    snapshot: Snapshot
    objective: Objective


@dataclass(frozen=True)
class ProbeJob:
    """Looks inside a finished built-in network. It returns measurements by name."""

    snapshot: Snapshot


@dataclass(frozen=True)
class SampleJob:
    """Reads the start of a user's dataloaders. It returns their digest, and the rows in each."""

    member: Member


@dataclass(frozen=True)
class InspectJob:
    """Checks some settings on a few rows. It returns an `Inspection`.

    Attributes:
        variations: By key, two members that differ in that key alone, and so should train apart.
    """

    member: Member
    objective: Objective
    variations: dict[str, tuple[Member, Member]]
    baseline: Member | None = None


@dataclass(frozen=True)
class Inspection:
    """What a model turned out to be: a line for each layer, and the measured time of an epoch."""

    layers: list[str]
    epoch_seconds: float


Job = TrainJob | HeldOutJob | ProbeJob | SampleJob | InspectJob
