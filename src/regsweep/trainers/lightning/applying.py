"""Applies a sweep's `best.yaml` in the user's own script, with the code that the sweep used."""

import copy
import math
import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from torch import nn
from torch.optim import Optimizer

from ...config.capabilities import USER_LIGHTNING
from ...config.catalogue import REGULARISERS, is_off
from ...config.keys import flatten
from ...config.regularisers import RegConfig
from ...config.yaml_size import read_bounded
from ...core.errors import InputError
from ...scoring.objective import Objective
from .checkpoints import dump_checkpoint
from .logged import is_higher_better
from .regularising import nominal_lr, regularise_
from .scoring import Scoring
from .treatment import Treatment


class ApplySettings(Scoring):
    """A Lightning callback that trains with the settings that a sweep recommends.

    It sets the dropout rates, scales the learning rates, and applies the penalties, decay and
    max-norm. With `train.restore_best`, the fit ends on the weights of its best validation.

    Example:
        >>> trainer = Trainer(max_epochs=20, callbacks=[regsweep.ApplySettings("out/best.yaml")])

    Args:
        settings: The path of a sweep's `best.yaml`.
    """

    def __init__(self, settings: str | os.PathLike[str]) -> None:
        self._tree = _read_settings(settings)
        if self._tree["data"]["name"] != "own":
            raise InputError(
                f"{settings} is not from the sweep of a LightningModule; for a plain loop, call "
                "regsweep.apply_settings"
            )
        metric = self._tree["metric"]
        direction = self._tree["lightning"]["direction"]
        is_higher = is_higher_better(metric) if direction == "auto" else direction == "max"
        objective = Objective(name=metric, higher_is_better=bool(is_higher))
        super().__init__(_treatment_of(self._tree, optimisers=()), objective)
        self._kept: dict[str, Any] | None = None

    def on_fit_start(self, trainer: Any, pl_module: Any) -> None:
        self.treatment = _treatment_of(self._tree, trainer.optimizers)
        if trainer.max_epochs != self.treatment.epochs and trainer.max_steps == -1:
            warnings.warn(
                f"these settings were found with max_epochs={self.treatment.epochs}, but the "
                f"Trainer has {trainer.max_epochs}",
                stacklevel=1,
            )
        super().on_fit_start(trainer, pl_module)

    def keep(self, trainer: Any, epoch: int) -> None:
        if self.treatment.restore_best:
            self._kept = copy.deepcopy(dump_checkpoint(trainer)["state_dict"])

    def end_fit(self, trainer: Any) -> None:
        if self._kept is not None:
            trainer.lightning_module.load_state_dict(self._kept)
        self._kept = None


def apply_settings(
    model: nn.Module, optimizer: Optimizer, settings: str | os.PathLike[str]
) -> None:
    """Makes a plain training loop use the settings that a sweep recommends.

    Call it once, before the loop. It sets the dropout rates, and from then on `optimizer.step()`
    scales the learning rates and applies the penalties, decay and max-norm.

    Example:
        >>> optimizer = torch.optim.Adam(model.parameters(), lr=0.001)
        >>> regsweep.apply_settings(model, optimizer, "out/best.yaml")

    Args:
        settings: The path of a sweep's `best.yaml`.
    """
    tree = _read_settings(settings)
    leaves = flatten(tree)
    left = [
        f"{key}={leaves[key]}"
        for key, regulariser in REGULARISERS.items()
        if regulariser.acts_on not in USER_LIGHTNING.sites
        and key in leaves
        and not is_off(key, leaves[key])
    ]
    if left:
        warnings.warn(f"your loop has to apply these itself: {', '.join(left)}", stacklevel=2)
    regularise_(model, [optimizer], _treatment_of(tree, [optimizer]))


def _read_settings(path: str | os.PathLike[str]) -> dict[str, Any]:
    try:
        tree = yaml.safe_load(read_bounded(Path(path)))
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"{path} cannot be read: {' '.join(str(error).split())}") from None
    if not isinstance(tree, dict) or not {"reg", "train", "data", "metric"} <= tree.keys():
        raise InputError(f"{path} is not a sweep's best.yaml")
    return tree


def _treatment_of(tree: dict[str, Any], optimisers: Sequence[Optimizer]) -> Treatment:
    reg = copy.deepcopy(tree["reg"])
    sets_dropout = reg["dropout"]["hidden"] != "auto"
    if not sets_dropout:
        reg["dropout"]["hidden"] = 0.0
    train = dict(tree["train"])
    # The user may have given the optimiser the recommended rate already.
    lr = tree.get("lightning", {}).get("used", {}).get("lr")
    if tree["data"]["name"] != "own":
        lr = train["base_lr"] * train["lr_multiplier"]
    if lr and math.isclose(nominal_lr(optimisers), lr, rel_tol=1e-3):
        train["lr_multiplier"] = 1.0
    return Treatment.of(RegConfig.parse(reg, "reg."), train, sets_dropout)
