"""Applies regsweep's regularisers and learning-rate multiplier around a user's own optimiser."""

from typing import Any

import torch

from ...config.member import Member
from ...nn.user.dropout import DrivenDropout
from ...nn.user.parameters import describe_parameters, find_parameters
from ...regularisers.update import add_penalties, constrain_, has_penalties, rates_by_kind


class Regularising:
    """Make it when fitting starts, once the module is on its device and has its optimisers."""

    def __init__(self, trainer: Any, module: Any, member: Member) -> None:
        self._reg = reg = member.setting.reg
        self._parameters = {
            tensor: parameter for parameter, tensor in find_parameters(module).items()
        }
        like = next(iter(self._parameters)).detach()
        self.dropout = DrivenDropout(module, reg.dropout, like, at_input=())
        self.bound = torch.zeros(1, dtype=torch.bool, device=like.device)
        _scale_learning_rates(trainer, member.setting.train.lr_multiplier)
        for optimiser in trainer.optimizers:
            optimiser.register_step_post_hook(lambda optimiser, *_: self._after_step_(optimiser))

    def start_training_batch(self) -> None:
        self.dropout.start_pass(torch.randint(1 << 32, (1,)).to(self.bound.device))

    @torch.no_grad()
    def before_step_(self, optimiser: torch.optim.Optimizer) -> None:
        for tensor, _, rates in self._stepped(optimiser):
            if has_penalties(rates):
                tensor.grad = add_penalties(tensor.grad.to_dense(), tensor, rates)

    @torch.no_grad()
    def _after_step_(self, optimiser: torch.optim.Optimizer) -> None:
        for tensor, parameter, rates in self._stepped(optimiser):
            constrain_(tensor.view(parameter.value.shape), rates, self.bound)

    def _stepped(self, optimiser: torch.optim.Optimizer) -> list[tuple[Any, Any, Any]]:
        stepped = []
        for group in optimiser.param_groups:
            kinds = rates_by_kind(self._reg, 0.0, float(group["lr"]), 0)
            known = [
                tensor
                for tensor in group["params"]
                if tensor.grad is not None and tensor in self._parameters
            ]
            stepped += [
                (tensor, self._parameters[tensor], kinds[self._parameters[tensor].kind])
                for tensor in known
            ]
        return stepped

    def describe(self) -> list[str]:
        return self.dropout.describe()[1:] + describe_parameters(list(self._parameters.values()))


def _scale_learning_rates(trainer: Any, multiplier: float) -> None:
    for group in (group for optimiser in trainer.optimizers for group in optimiser.param_groups):
        for key in group.keys() & {"lr", "initial_lr", "max_lr", "min_lr", "swa_lr"}:
            group[key] = group[key] * multiplier
    schedulers = [config.scheduler for config in trainer.lr_scheduler_configs]
    for scheduler in schedulers:
        schedulers += getattr(scheduler, "_schedulers", [])  # the parts of a sequence or a chain
        for name in vars(scheduler).keys() & {"base_lrs", "max_lrs", "_last_lr"}:
            setattr(scheduler, name, [lr * multiplier for lr in getattr(scheduler, name)])
