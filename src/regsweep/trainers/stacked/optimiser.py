"""Turns each member's settings into the rates of each step, and applies them."""

from collections.abc import Sequence

import numpy as np
import torch

from ...config import Setting
from ...config.training import TrainConfig
from ...nn.network import Parameter
from ...regularisers.update import Rates, Value, rates_by_kind, update_arrays_, update_tensors_


def schedule(train: TrainConfig, steps: np.ndarray, n_steps: int) -> np.ndarray:
    """Returns the learning rate at some of a run's steps, counted from 0: a linear warm-up, then the decay."""
    n_warmup = int(train.warmup * n_steps)
    done = (steps - n_warmup) / (n_steps - n_warmup)
    decay = {
        "linear": 1 - done,
        "cosine": (1 + np.cos(np.pi * done)) / 2,
        "constant": np.ones(len(steps)),
    }
    return train.lr * np.where(
        steps < n_warmup, (steps + 1) / max(n_warmup, 1), decay[train.schedule]
    )


def tabulate_rates(setting: Setting, steps: np.ndarray, n_steps: int) -> np.ndarray:
    """Returns one member's rates, (kinds, steps, rates)."""
    kinds = rates_by_kind(
        setting.reg, setting.train.momentum, schedule(setting.train, steps, n_steps), steps
    )
    table = np.empty((len(kinds), len(steps), len(Rates._fields)))
    for kind, rates in enumerate(kinds):
        for column, values in enumerate(rates):
            table[kind, :, column] = values
    return table


class Optimiser:
    """SGD or AdamW for a cohort, with every member's own rates and penalties.

    Attributes:
        slots: By parameter name, (1 or 2, members, units, fan_in).
        bound: (members,); whether max-norm has ever scaled a unit back.
    """

    def __init__(
        self, parameters: list[Parameter], settings: Sequence[Setting], n_steps: int
    ) -> None:
        self._settings, self._n_steps = settings, n_steps
        self._like = parameters[0].value
        n_slots = 1 if settings[0].train.optimizer == "sgd" else 2
        self.slots = {p.name: p.value.new_zeros(n_slots, *p.value.shape) for p in parameters}
        self.bound = torch.zeros(len(settings), dtype=torch.bool, device=self._like.device)
        if self._like.is_cpu:
            self._arrays = {
                p: (p.value.numpy(), self.slots[p.name].numpy(), self.bound.numpy())
                for p in parameters
            }

    def plan(self, steps: np.ndarray) -> Value:
        """Returns the rates of the coming steps, (steps, kinds, members, rates), as `update_` takes them."""
        table = np.stack(
            [tabulate_rates(setting, steps, self._n_steps) for setting in self._settings], axis=2
        )
        rates = torch.from_numpy(table).to(self._like).transpose(0, 1)
        return rates.numpy() if rates.is_cpu else rates

    def update_(self, rates: Value, parameter: Parameter, gradient: torch.Tensor) -> None:
        """Steps one parameter, by one step's rates."""
        if isinstance(rates, np.ndarray):
            value, slots, bound = self._arrays[parameter]
            update_arrays_(value, gradient.numpy(), slots, rates[parameter.kind], bound)
        else:
            update_tensors_(
                parameter.value,
                gradient,
                self.slots[parameter.name],
                rates[parameter.kind],
                self.bound,
            )
