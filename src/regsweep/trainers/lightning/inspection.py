"""The check before every sweep of a user's LightningModule: a few batches of some settings."""

import math
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from ...config.member import Member
from ...data.loaders import UserLoaders
from ...nn.user.checks import DropoutWatch
from ...scoring.objective import Objective
from ..base import no_effect
from ..jobs import Inspection, InspectJob, Snapshot, TrainJob
from ..progress import Progress
from .chatter import without_repeats
from .fitting import Fitting, digest_weights
from .logged import find_test_score, name_on_test
from .setup import Parts, build_parts, make_trainer

_N_BATCHES = 3


class _Trying(Fitting):
    """Watches the first training and validation batches, and times the last training batch."""

    seconds = 0.0
    is_baseline = False

    def on_train_batch_start(self, trainer: Any, module: Any, batch: Any, index: int) -> None:
        super().on_train_batch_start()
        self._started = time.perf_counter()
        self.watch = DropoutWatch(module, self.is_baseline) if index == 0 else None

    def on_train_batch_end(self, trainer: Any, *_: Any) -> None:
        super().on_train_batch_end()
        self.seconds = time.perf_counter() - self._started
        if self.watch:
            self.watch.conclude(is_training=True)

    def on_validation_batch_start(self, trainer: Any, module: Any, *_: Any, **__: Any) -> None:
        self.watch = DropoutWatch(module, self.is_baseline)

    def on_validation_batch_end(self, *_: Any, **__: Any) -> None:
        assert self.watch
        self.watch.conclude(is_training=False)


@without_repeats()
def inspect_own(job: InspectJob, data: UserLoaders, device: str) -> Inspection:
    trying, _, trainer = _try(job.member, job.objective, data, device)
    if job.baseline:
        _try(job.baseline, job.objective, data, device, is_baseline=True)
    for key, pair in job.variations.items():
        first, second = (
            _signature(*_try(member, job.objective, data, device)[1:]) for member in pair
        )
        if first == second:
            raise no_effect(key)
    _try_test_step(job.member, job.objective, data, device)
    lines = trying.regularising.describe()
    for optimiser in trainer.optimizers:
        decay = max(group.get("weight_decay", 0) for group in optimiser.param_groups)
        own_decay = (
            f"; its own weight_decay={decay:g} stays on in the baseline too" if decay else ""
        )
        lines.append(f"{type(optimiser).__name__}: train.lr_multiplier scales its rate{own_decay}")
    loader = trainer.train_dataloader
    return Inspection(
        lines, trying.seconds * len(loader) if hasattr(loader, "__len__") else math.nan
    )


def _try(
    member: Member, objective: Objective, data: UserLoaders, device: str, is_baseline: bool = False
) -> tuple[_Trying, Parts, Any]:
    parts, snapshot = build_parts(member, data), Snapshot(member, Progress(), None)
    with TemporaryDirectory() as folder:
        trying = _Trying(
            TrainJob((snapshot,), 1, objective), snapshot, parts, Path(folder, "kept.ckpt")
        )
        trying.is_baseline = is_baseline
        limits = {
            "max_epochs": member.setting.train.epochs,
            "limit_train_batches": _N_BATCHES,
            "limit_val_batches": 1,
        }
        trainer = make_trainer(parts, data, device, folder, trying, **limits)
        try:
            trainer.fit(parts.module, datamodule=parts.datamodule)
        finally:
            if watch := getattr(trying, "watch", None):
                watch.close()
    return trying, parts, trainer


def _try_test_step(member: Member, objective: Objective, data: UserLoaders, device: str) -> None:
    """Runs `test_step` on the validation rows. Mending it later would start another study."""
    parts = build_parts(member, data)
    loaders = parts.loaders
    if not parts.overrides(parts.module, "test_step"):
        return
    loaders.setup("fit")
    loader = loaders.val_dataloader()
    if isinstance(
        loader, list | tuple | dict
    ):  # several loaders, for which `test_step` need not be made
        return
    loaders.test_dataloader = lambda: loader
    with TemporaryDirectory() as folder:
        trainer = make_trainer(parts, data, device, folder, hooks=None)
        trainer.test(parts.module, datamodule=parts.datamodule, verbose=False)
    find_test_score(data.test_metric or name_on_test(objective.name), trainer.callback_metrics)


def _signature(parts: Parts, trainer: Any) -> str:
    """What training has done, and what optimisers, schedulers and callbacks are set to do."""
    owners = [config.scheduler for config in trainer.lr_scheduler_configs] + trainer.callbacks
    settings = [group for optimiser in trainer.optimizers for group in optimiser.param_groups] + [
        *map(vars, owners)
    ]
    public = [
        item for fields in settings for item in fields.items() if not item[0].startswith("_")
    ]  # some hold a clock
    plain = [(key, value) for key, value in public if isinstance(value, int | float | tuple)]
    with torch.no_grad():
        return digest_weights(parts.module) + repr(plain)
