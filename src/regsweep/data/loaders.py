"""Data that a user's own Lightning code loads. regsweep never holds its rows."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class UserLoaders:
    """What a worker needs, beside a member, to build a LightningModule and its data.

    Attributes:
        source: The LightningDataModule, or None if the module has its own dataloaders.
        sets_batch_size: Whether `train.batch_size` was set or is searched.
        split_seed: The seed of the run whose random split, if it draws one, all members share.
        split_args: That run's `model.args`, where they are not those of the study.
        draws: The global generators' states in that run, before each step that makes the data.
        own_dropout: The module's own `reg.dropout.hidden`. A member that has it is left alone.
        arguments: As in `lightning.arguments`.
    """

    source: str | None = None
    metric: str = "val_loss"
    test_metric: str | None = None
    sets_batch_size: bool = False
    split_seed: int = 0
    split_args: dict[str, Any] | None = None
    draws: dict[str, bytes] = field(default_factory=dict)
    own_dropout: float | list[float] | None = None
    arguments: dict[str, str | None] = field(default_factory=dict)

    n_folds = n_folds_per_run = 1
    rotates = False


@dataclass(frozen=True)
class Survey:
    """What a LightningModule and its data turn out to be, as written.

    Attributes:
        digest: The SHA-256 of every row of every loader.
        test_digest: That of the test loaders alone.
        sizes: The rows in each split, or 0 for a stream.
        draws_split: Making the data draws from the global generators.
        steps_per_epoch: The optimiser's steps.
        batch_size: Its constructor's argument of that name, if it has one.
        dropout: The rate, or rates, of its dropout layers. None if training uses no such layer.
        dropout_keys: The searched keys that change those rates.
        largest_norm: Of any unit's starting weights. None if max-norm can bind no layer.
        backbone: The pretrained layers.
        higher_is_better: What the torchmetrics object behind the metric says, if there is one.
        arguments: For `lightning.arguments`.
        defaults: The values of those among them that were left to the constructor.
        used: As in `Progress.used`.
    """

    digest: str
    test_digest: str
    sizes: dict[str, int]
    draws: dict[str, bytes]
    draws_split: bool
    steps_per_epoch: int
    batch_size: int | None
    dropout: float | list[float] | None
    dropout_keys: list[str]
    largest_norm: float | None
    backbone: list[str]
    higher_is_better: bool | None
    arguments: dict[str, str | None]
    defaults: dict[str, Any]
    used: dict[str, Any]
