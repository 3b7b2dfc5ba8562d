"""Applies a treatment to a user's module and optimisers, in a sweep and in their own script."""

from collections.abc import Sequence
from typing import Any

import pytorch_lightning as pl
from torch import nn
from torch.optim import Optimizer

from .dropout import as_hidden, set_dropout_
from .stepping import Stepping
from .treatment import Treatment


def nominal_lr(optimisers: Sequence[Optimizer]) -> float:
    """Returns the highest rate that the optimisers were given, before any schedule."""
    rates = [0.0]
    for optimiser in optimisers:
        for group in optimiser.param_groups:
            rates.append(float(group.get("max_lr", group.get("initial_lr", group.get("lr"))) or 0))
    return max(rates)


def regularise_(
    module: nn.Module, optimisers: Sequence[Optimizer], treatment: Treatment
) -> tuple[Stepping, dict[str, float]]:
    """Returns what acts on the optimisers from now on, and each dropout layer's rate."""
    rates = set_dropout_(module, treatment.reg, treatment.sets_dropout)
    stepping = Stepping(module, treatment)
    for optimiser in optimisers:
        stepping.attach(optimiser)
    return stepping, rates


class Regularising(pl.Callback):
    """Lightning calls a callback's methods by name, so this serves both of its packages."""

    def __init__(self, treatment: Treatment) -> None:
        self.treatment = treatment

    def on_fit_start(self, trainer: Any, pl_module: Any) -> None:
        self.stepping, self.rates = regularise_(pl_module, trainer.optimizers, self.treatment)
        self._used = _describe_optimisers(trainer, self.treatment.lr_multiplier)

    def on_train_batch_start(self, trainer: Any, *_: Any) -> None:
        for optimiser in trainer.optimizers:  # a module may replace them as it goes
            self.stepping.attach(optimiser)

    def on_train_start(self, trainer: Any, pl_module: Any) -> None:
        batch_size = getattr(trainer.train_dataloader, "batch_size", None)
        if isinstance(batch_size, int):
            self._used["batch_size"] = batch_size

    def describe_use(self) -> dict[str, Any]:
        """Returns `Progress.used`."""
        peak_lr = float(f"{self.stepping.peak_lr:.12g}")
        return self._used | {"peak_lr": peak_lr, "dropout": as_hidden(self.rates)}


def _describe_optimisers(trainer: Any, multiplier: float) -> dict[str, Any]:
    groups = [group for optimiser in trainer.optimizers for group in optimiser.param_groups]
    schedulers = [type(config.scheduler).__name__ for config in trainer.lr_scheduler_configs]
    return {
        "optimizer": ", ".join(type(optimiser).__name__ for optimiser in trainer.optimizers),
        "lr": float(f"{nominal_lr(trainer.optimizers) * multiplier:.12g}"),
        "weight_decay": max((float(group.get("weight_decay", 0)) for group in groups), default=0),
        "scheduler": ", ".join(schedulers) or None,
    }
