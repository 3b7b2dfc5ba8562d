"""The boundary between driver and workers: a worker takes a job and returns a result.

Each job comes with one large value that the driver has shared beforehand: the `TrainingData`,
unless the job says otherwise.
"""

from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from ..config.member import Member
from ..core.layout import InputLayout
from ..data.dataset import Dataset
from ..data.loaders import UserLoaders
from ..scoring.objective import Objective
from .progress import Progress
from .pruning import Rung

# This bounds what a crash can lose.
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
        seconds: Its share of the time that the last job took.
    """

    member: Member
    progress: Progress
    state: bytes | None
    seconds: float = field(default=0.0, compare=False)


@dataclass(frozen=True)
class TrainJob:
    """Takes a cohort from one epoch towards a later one. It returns new snapshots.

    Attributes:
        seconds: It may return at the first epoch's end after this long, if its members can pause.
        bars: For a member that cannot pause: the rungs, as earlier trials have left them.
    """

    snapshots: tuple[Snapshot, ...]
    until: int
    objective: Objective
    seconds: float = JOB_SECONDS
    bars: tuple[Rung, ...] = ()

    def prunes(self, progress: Progress) -> bool:
        """Says whether the job's one member, after an epoch, should go no further."""
        (snapshot,) = self.snapshots
        train = snapshot.member.setting.train
        if progress.status != "running":
            return False
        kept = progress.kept_epoch(self.objective, train.restore_best)
        loss = self.objective.loss(progress.val[kept - 1])
        reached = [bar for bar in self.bars if bar.epoch(train.epochs) == progress.epochs]
        return not all(bar.would_admit(loss, progress.val) for bar in reached)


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
    """Looks at a user's LightningModule and its dataloaders, before the study is opened.

    Attributes:
        variations: By key, members that differ in that key alone.
    """

    member: Member
    variations: dict[str, tuple[Member, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class InspectJob:
    """Checks some settings on a few rows. It returns an `Inspection`.

    Attributes:
        variations: By key, two members that differ in that key alone, and so should train apart.
        timed: A typical cohort of the sweep, to be timed in place of `member`.
    """

    member: Member
    objective: Objective
    variations: dict[str, tuple[Member, Member]]
    baseline: Member | None = None
    timed: tuple[Member, ...] = ()


@dataclass(frozen=True)
class Inspection:
    """What a model turned out to be.

    Attributes:
        layers: A line for each, which `--dry-run` prints.
        epoch_seconds: What one member's epoch takes of one worker, with its validation.
        n_weight_bytes: The size of one member's weights.
        notes: Lines that every sweep prints.
    """

    layers: list[str]
    epoch_seconds: float
    n_weight_bytes: int = 0
    notes: list[str] = field(default_factory=list)


Job = TrainJob | HeldOutJob | ProbeJob | SampleJob | InspectJob
