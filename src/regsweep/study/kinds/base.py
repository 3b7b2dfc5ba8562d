"""What the driver needs of any kind of model. Nothing here imports PyTorch."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ...config import Config
from ...config.catalogue import REGULARISERS
from ...config.compose import load_config
from ...config.keys import is_under, lookup
from ...config.member import Member
from ...core.errors import InputError
from ...data.description import DataDescription
from ...data.load import Given
from ...executors.base import Executor
from ...executors.cohorts import CohortNeeds
from ...executors.scheduler import Scheduler
from ...results.study import Study
from ...scoring.objective import Objective
from ...trainers.jobs import TrainingData
from ..confirm.held_out import HeldOutRows

_LAYER_KEYS = ("model.hidden", "model.activation", "model.maxout_pieces", "reg.dropout.widen")
_OPTIMISER_KEYS = (
    "train.optimizer",
    "train.base_lr",
    "train.momentum",
    "train.schedule",
    "train.warmup",
)
# These name layers of a LightningModule, and act around its own optimiser.
_BY_NAME_KEYS = (
    "reg.include",
    "reg.exclude",
    "reg.dropout.layers",
    "train.backbone",
    "train.backbone_lr",
    "train.layer_lr",
)
_PREDICTION_KEYS = ("reg.dropout.scaling", "reg.dropout.mc_samples")
_DATA_KEYS = (
    "data.path",
    "data.val_path",
    "data.test_path",
    "data.folds",
    "data.train_size",
    "data.val_fraction",
    "data.test_fraction",
    "data.split_seed",
    "data.class_weights",
    "train.bootstrap",
    "compare.refit",
)


class ModelKind(ABC):
    """One kind of model, with its data opened. `config.capabilities` says what it can do.

    Attributes:
        config: The user's config, with what was left to regsweep chosen.
        data: What a worker trains on. It holds no test rows, and its type picks the `Trainer`.
    """

    config: Config
    objective: Objective
    data: TrainingData
    description: DataDescription

    @abstractmethod
    def __init__(self, config: Config, given: Given, executor: Executor, scratch: Path) -> None:
        """Opens the data. `given` is data from the Python API, and `scratch` a file to use."""

    def as_written(self) -> dict[str, Any] | None:
        """Returns the settings under which it trains as its author wrote it, if it has such."""
        return None

    @abstractmethod
    def cohort_needs(self, member: Member) -> CohortNeeds:
        """Says with whom a member can be trained together."""

    @abstractmethod
    def open_test_rows(self, scheduler: Scheduler, scratch: Path) -> HeldOutRows:
        """Is for `unseal_test_rows` and `replay` alone."""

    @abstractmethod
    def export(self, out: Path, study: Study) -> None:
        """Writes `model/` into a results folder that has the study's records."""


def refuse_unheeded(config: Config) -> None:
    """Refuses a setting that cannot reach this kind of model, if it is searched or set."""
    keys = list(_unheeded_keys(config))
    values = config.model_dump()
    defaults = _read_defaults(keys)
    for key in keys:
        if any(is_under(name, key) for name in config.space.dimensions):
            use = "searched"
        elif lookup(values, key) not in (defaults[key], config.data.dir):
            use = "set"
        else:
            continue
        raise InputError(
            f"{key} is {use}, but has no effect on {config.capabilities.noun}; leave it out, and "
            "give your constructors' arguments as model.args.NAME or data.args.NAME"
        )


def _read_defaults(keys: Iterable[str]) -> dict[str, Any]:
    """Composes the default config only for keys whose default is not in the schema."""
    fields = Config.dotted_fields()
    if any(fields[key].is_required() for key in keys):
        defaults = load_config().model_dump()
        return {key: lookup(defaults, key) for key in keys}
    return {key: fields[key].get_default(call_default_factory=True) for key in keys}


def _unheeded_keys(config: Config) -> Iterable[str]:
    capabilities = config.capabilities
    if not capabilities.builds_layers:
        yield from _LAYER_KEYS
    for key, regulariser in REGULARISERS.items():
        if regulariser.acts_on not in capabilities.sites:
            yield key
    if not capabilities.predicts:
        yield from _PREDICTION_KEYS
    if capabilities.chooses_optimiser:
        yield from _BY_NAME_KEYS
    else:
        yield from _OPTIMISER_KEYS
    if not capabilities.splits_data:
        yield from _DATA_KEYS
