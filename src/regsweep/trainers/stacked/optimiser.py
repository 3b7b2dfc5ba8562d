"""Turns each member's settings into the rates of each step, and applies them."""

from collections.abc import Callable

import numpy as np
import torch

from ...config import Setting
from ...config.cohort import Cohort
from ...config.training import TrainConfig
from ...nn.optimisers import RULES
from ...nn.parameter import Parameter
from ...regularisers.update import Rates, Value, rates_by_kind

# The share of the peak rate, by the share of the steps after the warm-up that are done.
_DECAYS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "linear": lambda done: 1 - done,
    "cosine": lambda done: (1 + np.cos(np.pi * done)) / 2,
    "constant": np.ones_like,
}


def schedule(train: TrainConfig, steps: np.ndarray, n_steps: int) -> np.ndarray:
    """Returns the learning rate at some steps, counted from 0: a linear warm-up, then the decay."""
    n_warmup = int(train.warmup * n_steps)
    rising = (steps + 1) / max(n_warmup, 1)
    falling = _DECAYS[train.schedule]((steps - n_warmup) / (n_steps - n_warmup))
    return train.lr * np.where(steps < n_warmup, rising, falling)


def tabulate_rates(setting: Setting, steps: np.ndarray, n_steps: int) -> np.ndarray:
    """Returns one member's rates, (kinds, steps, rates)."""
    lr = schedule(setting.train, steps, n_steps)
    kinds = rates_by_kind(setting.reg, setting.train.momentum, lr, steps)
    table = np.empty((len(kinds), len(steps), len(Rates._fields)))
    for kind, rates in enumerate(kinds):
        for column, values in enumerate(rates):
            table[kind, :, column] = values
    return table


class CohortOptimiser:
    """One update rule for a cohort, with every member's own rates and penalties.

    Make it while the parameters hold their first values, to which `reg.decay_to=start` pulls.

    Attributes:
        slots: By parameter name, (slots, members, units, fan_in).
        bound: (members,); whether max-norm has ever scaled a unit back.
    """

    def __init__(self, parameters: list[Parameter], cohort: Cohort, n_steps: int) -> None:
        self._cohort = cohort
        self._n_steps = n_steps
        self._like = parameters[0].value
        self._rule = RULES[cohort.shared(lambda setting: setting.train.optimizer)]
        self._update_arrays_ = self._rule.update_arrays_ if self._like.is_cpu else None
        self.bound = torch.zeros(len(cohort), dtype=torch.bool, device=self._like.device)
        self.slots: dict[str, torch.Tensor] = {}
        self._states: dict[Parameter, tuple[Value, ...]] = {}
        pulls_to_start = cohort.shared(lambda setting: setting.reg.decay_to) == "start"
        for parameter in parameters:
            slots = parameter.value.new_zeros(self._rule.n_slots, *parameter.value.shape)
            self.slots[parameter.name] = slots
            anchor = parameter.value.clone() if pulls_to_start else parameter.value[:0]
            state = (parameter.value, slots, self.bound, anchor)
            if self._update_arrays_:
                self._states[parameter] = tuple(tensor.numpy() for tensor in state)
            else:
                self._states[parameter] = state

    def plan(self, steps: np.ndarray) -> Value:
        """Returns the rates of the coming steps, (steps, kinds, members, rates)."""
        tables = self._cohort.each(lambda setting: tabulate_rates(setting, steps, self._n_steps))
        rates = torch.from_numpy(np.stack(tables, axis=2)).to(self._like).transpose(0, 1)
        return rates.numpy() if self._update_arrays_ else rates

    def update_(self, rates: Value, parameter: Parameter, gradient: torch.Tensor) -> None:
        """Steps one parameter, by one step's rates from `plan`."""
        value, slots, bound, anchor = self._states[parameter]
        kind_rates = rates[parameter.kind]
        if self._update_arrays_:
            self._update_arrays_(value, gradient.numpy(), slots, kind_rates, bound, anchor)
        else:
            self._rule.update_tensors_(value, gradient, slots, kind_rates, bound, anchor)
