"""Data that a user's own Lightning code loads. regsweep never holds its rows."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class UserLoaders:
    """What a worker needs to build the loaders and the Trainer.

    Attributes:
        source: The LightningDataModule, or None if the module has its own dataloaders.
        sets_batch_size: Whether `train.batch_size` was set or is searched. If not, the
            constructor's own default holds.
    """

    source: str | None
    args: dict[str, Any]
    sets_batch_size: bool
    trainer_args: dict[str, Any]
    test_metric: str | None

    n_folds = n_folds_per_run = 1
    rotates = False
