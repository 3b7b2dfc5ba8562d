"""What regsweep does to a user's training from outside, and what it passes to their constructor.

Nothing here imports PyTorch.
"""

import copy
from collections.abc import Mapping
from typing import Any, Self

from pydantic import Field

from ...config.keys import assign, lookup
from ...config.regularisers import RegConfig
from ...config.training import Setting
from ...core.record import Record
from ...data.loaders import UserLoaders


class Treatment(Record):
    """The `reg` section, and the keys of `train` that reach a module with its own optimiser.

    Attributes:
        sets_dropout: False leaves the dropout layers at the rates that the module gave them.
    """

    reg: RegConfig
    sets_dropout: bool
    epochs: int
    patience: int | None
    restore_best: bool
    lr_multiplier: float
    backbone: list[str] = Field(default_factory=list)
    backbone_lr: float = 1.0
    layer_lr: dict[str, float] = Field(default_factory=dict)

    @classmethod
    def of(cls, reg: RegConfig, train: Mapping[str, Any], sets_dropout: bool) -> Self:
        values = {key: value for key, value in train.items() if key in cls.model_fields}
        return cls(reg=reg, sets_dropout=sets_dropout, **values)


def divide_setting(setting: Setting, data: UserLoaders) -> tuple[dict[str, Any], Treatment]:
    """Returns the model's arguments, and what is left for regsweep to do.

    A rate goes through the module's own argument where it has one. So the user's own command
    trains the same weights, and the checkpoint's hyperparameters are true.
    """
    sets_dropout = setting.reg.dropout.hidden != data.own_dropout
    values = own_argument_values(setting, data.arguments, sets_dropout)
    arguments = copy.deepcopy(setting.model.args)
    for name, value in values.items():
        assign(arguments, name, value)
    train = setting.train.model_dump()
    if data.arguments.get("lr"):
        train["lr_multiplier"] = 1.0
    return arguments, Treatment.of(setting.reg, train, sets_dropout)


def own_argument_values(
    setting: Setting, arguments: Mapping[str, str | None], sets_dropout: bool
) -> dict[str, float]:
    """Returns the learning rate and the dropout rate, by the model's arguments that hold them."""
    values = {}
    lr_name = arguments.get("lr")
    if lr_name and setting.train.lr_multiplier != 1:
        lr = lookup(setting.model.args, lr_name) * setting.train.lr_multiplier
        values[lr_name] = float(f"{lr:.12g}")  # so that it can be typed
    reg = setting.reg
    dropout_name = arguments.get("dropout")
    is_by_name = reg.include or reg.exclude or reg.dropout.layers
    if dropout_name and sets_dropout and not is_by_name and isinstance(reg.dropout.hidden, float):
        values[dropout_name] = reg.dropout.hidden
    return values
