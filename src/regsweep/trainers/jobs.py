"""The boundary between driver and workers. A worker takes a job and returns a result, and knows nothing else."""

from dataclasses import dataclass

from ..config.member import Member
from ..scoring.objective import Objective
from .progress import Progress

# A job returns at the first epoch's end after this long, which bounds what a crash can lose.
JOB_SECONDS = 40.0


@dataclass(frozen=True)
class Snapshot:
    """A member at an epoch's end.

    Attributes:
        state: Tensors in safetensors format: all that training needs to go on, or only the kept weights once
            finished. None before the first epoch, and after a divergence.
    """

    member: Member
    progress: Progress
    state: bytes | None


@dataclass(frozen=True)
class TrainJob:
    """Takes a cohort from one epoch towards a later one. Its input is a `Dataset`; it returns new snapshots."""

    snapshots: tuple[Snapshot, ...]
    until: int
    objective: Objective
    seconds: float = JOB_SECONDS


@dataclass(frozen=True)
class PredictJob:
    """Runs a finished member over the test rows, which are its input. It returns the network's predictions."""

    snapshot: Snapshot
    task: str
    n_outputs: int


@dataclass(frozen=True)
class ProbeJob:
    """Looks inside a finished built-in network, on rows of a `Dataset`. It returns measurements by name."""

    snapshot: Snapshot


@dataclass(frozen=True)
class OwnTestJob:
    """Tests a user's own LightningModule. It returns the metrics that it logs, and the objective's row terms."""

    snapshot: Snapshot
    objective: Objective


@dataclass(frozen=True)
class SampleJob:
    """Reads the start of a user's own dataloaders. It returns their digest, and the rows in each."""

    member: Member


@dataclass(frozen=True)
class InspectJob:
    """Checks some settings on a few rows of a `Dataset`. It returns an `Inspection`."""

    member: Member
    objective: Objective
    variations: dict[str, tuple[Member, Member]]
    baseline: Member | None = None


@dataclass(frozen=True)
class Inspection:
    """What a model turned out to be: a line for each layer, and the measured time of an epoch."""

    layers: list[str]
    epoch_seconds: float


Job = TrainJob | PredictJob | ProbeJob | OwnTestJob | SampleJob | InspectJob
