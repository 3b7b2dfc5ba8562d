"""Takes the first few steps of a fit, and watches them."""

import math
import time
from typing import Any

import torch
from torchmetrics import Metric

from ...config.member import Member
from ...core.errors import InputError
from ...data.loaders import UserLoaders
from ...nn.user.checks import DropoutWatch
from .digests import digest_of
from .logged import find_logged
from .regularising import Regularising
from .rows import flatten_loaders, length_of
from .scoring import not_logged
from .setup import Parts, build_parts, open_trainer, training_callbacks
from .testing import few_batches

_N_STEPS = 3


class Trying(Regularising):
    """Asks the Trainer to stop after a few steps, which then validates and ends the epoch.

    Attributes:
        lrs: The optimisers' own rates after each batch.
        active_dropout: The names of the dropout layers that training has used.
        function_dropout: The rates that training has passed to a dropout function.
        metrics: The torchmetrics objects that the module has logged, by name.
    """

    def __init__(self, parts: Parts, started: float, *, watches_validation: bool) -> None:
        super().__init__(parts.treatment)
        self.parts = parts
        self.trainer: Any = None
        self.lrs: list[float] = []
        self.active_dropout: set[str] = set()
        self.function_dropout: set[float] = set()
        self.metrics: dict[str, Metric] = {}
        self.has_validated = False
        self._watches_validation = watches_validation
        self._n_batches = 0
        self._clock = started
        self._seconds = {"start": 0.0, "train": 0.0, "val": 0.0}
        self._watch: DropoutWatch | None = None

    def __reduce__(self) -> Any:
        """A spawned loader process may be sent the whole Trainer, and needs none of this."""
        return object, ()

    def on_train_batch_start(self, trainer: Any, *_: Any) -> None:
        super().on_train_batch_start(trainer)
        if self._n_batches == 0:
            self._lap("start")
            self._watch = DropoutWatch(trainer.lightning_module)

    def on_train_batch_end(self, trainer: Any, *_: Any) -> None:
        self._lap("train")
        if self._watch:
            self.active_dropout = self._watch.active_layers()
            self.function_dropout = self._watch.function_rates()
            self.stop_watching()
        for optimiser in trainer.optimizers:
            self.lrs += [float(group.get("lr") or 0) for group in optimiser.param_groups]
        self._n_batches += 1
        if self._n_batches >= _N_STEPS * trainer.accumulate_grad_batches:
            trainer.should_stop = True

    def on_validation_batch_start(self, trainer: Any, pl_module: Any, *_: Any, **__: Any) -> None:
        if self._watches_validation:
            self._watches_validation = False  # the first batch is enough
            self._watch = DropoutWatch(pl_module)

    def on_validation_batch_end(self, *_: Any, **__: Any) -> None:
        self._lap("val")
        if self._watch:
            self._watch.refuse_dropout_in_evaluation()
        self.stop_watching()

    def on_validation_end(self, trainer: Any, pl_module: Any) -> None:
        self.has_validated = True
        for result in trainer._results.values():
            if isinstance(result.value, Metric):
                self.metrics[result.meta.name] = result.value

    def _lap(self, phase: str) -> None:
        """Keeps the time of a phase's last batch, loading included. The first is slow."""
        now = time.perf_counter()
        self._seconds[phase] = now - self._clock
        self._clock = now

    def estimate_epoch_seconds(self) -> float:
        """Includes validation, and an epoch's share of building the module. NaN for a stream."""
        n_batches = self.trainer.num_training_batches
        if not math.isfinite(n_batches):
            return math.nan
        loaders = flatten_loaders(self.trainer.val_dataloaders)
        n_val_batches = sum(length_of(loader) or 1 for loader in loaders)
        seconds = self._seconds
        start = seconds["start"] / self.treatment.epochs
        return start + seconds["train"] * n_batches + seconds["val"] * n_val_batches

    def stop_watching(self) -> None:
        if self._watch:
            self._watch.close()
        self._watch = None

    def higher_is_better(self, metric: str) -> bool | None:
        """Asks the object that was logged or, if only its value was, the one of that name."""
        modules = dict(self.parts.module.named_modules())
        for candidates in (self.metrics, modules):
            name = find_logged(metric, candidates)
            if name and isinstance(candidates[name], Metric):
                return candidates[name].higher_is_better
        return None

    def signature(self) -> str:
        """What training has done, and what optimisers, schedulers and callbacks are set to do."""
        trainer = self.trainer
        owners = [config.scheduler for config in trainer.lr_scheduler_configs]
        owners += [callback for callback in trainer.callbacks if callback is not self]
        settings = [group for optimiser in trainer.optimizers for group in optimiser.param_groups]
        settings += [vars(owner) for owner in owners]
        numbers = [
            (key, value)
            for fields in settings
            for key, value in fields.items()
            if isinstance(value, int | float | tuple) and "time" not in key
        ]
        setting = self.parts.setting
        with torch.no_grad():
            weights = digest_of(self.parts.module.state_dict())
        given = setting.trainer_args, training_callbacks(setting)
        return repr((weights, self.stepping.peak_lr, numbers, given))


def try_member(
    member: Member, data: UserLoaders, device: str, *, watches_validation: bool = True
) -> Trying:
    started = time.perf_counter()
    parts = build_parts(member, data)
    trying = Trying(parts, started, watches_validation=watches_validation)
    overrides: dict[str, Any] = {"min_epochs": None, "min_steps": None, "num_sanity_val_steps": 0}
    if member.setting.trainer_args.get("check_val_every_n_epoch"):
        overrides["check_val_every_n_epoch"] = 1
    with open_trainer(parts, device, [trying], **overrides | few_batches(parts, "val")) as trainer:
        trying.trainer = trainer
        try:
            trainer.fit(parts.module, datamodule=parts.datamodule)
        finally:
            trying.stop_watching()
    if not trainer.optimizers or not trying.lrs:
        raise InputError(
            f"{member.setting.model.source} trains nothing: it has no optimiser, or the Trainer "
            "takes no batch from train_dataloader"
        )
    if not trainer.enable_validation:
        raise InputError(
            f"{member.setting.model.source} is never validated; a sweep needs a validation_step"
        )
    if trying.has_validated and find_logged(data.metric, trainer.callback_metrics) is None:
        raise not_logged(data.metric, trainer)
    return trying
