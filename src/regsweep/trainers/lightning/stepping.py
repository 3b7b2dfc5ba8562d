"""Applies rates, penalties, decay and max-norm around each step of a user's own optimiser.

The rate is scaled for the length of a step, and then put back. So the multiplier acts whatever
sets the rate: a scheduler, a callback or a hand-written warm-up.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import nn
from torch.optim import Optimizer

from ...core.errors import InputError
from ...nn.user.names import is_included, is_named, refuse_unmatched, value_by_name
from ...nn.user.roles import Role, find_role
from ...regularisers.update import (
    Rates,
    add_penalties,
    constrain_,
    has_constraints,
    has_penalties,
    has_pull,
    name_bound_limits,
    rates_by_kind,
)
from .treatment import Treatment

Group = dict[str, Any]


@dataclass(frozen=True)
class _Handling:
    """What is done to one parameter.

    Attributes:
        role: None if the regularisers leave it out.
        factor: Multiplies its learning rate.
        start: What penalties and decay pull it towards, if not zero.
    """

    role: Role | None
    factor: float
    start: torch.Tensor | None = None


class Stepping:
    """Acts on the optimisers that are given to `attach`.

    Attributes:
        peak_lr: The highest rate of any step so far.
    """

    def __init__(self, module: nn.Module, treatment: Treatment) -> None:
        self._module = module
        self._treatment = treatment
        self._reg = treatment.reg
        *_, fullest = rates_by_kind(self._reg, momentum=0.0, lr=1.0, steps=0)
        self._pulls = has_pull(fullest)
        self._constrains = has_constraints(fullest)
        self._has_layer_rates = treatment.backbone_lr != 1 or bool(treatment.layer_lr)
        self._optimisers: list[Optimizer] = []
        self._handlings: dict[torch.Tensor, _Handling] = {}
        self._bound: dict[torch.device, torch.Tensor] = {}
        self._depth = 0
        self._own_groups: list[tuple[Group, Any, list[Group]]] = []
        self.n_steps = 0
        self.peak_lr = 0.0
        self._check_names()

    @property
    def acts(self) -> bool:
        scales = self._has_layer_rates or self._treatment.lr_multiplier != 1
        return self._pulls or self._constrains or scales

    @property
    def bound(self) -> tuple[str, ...]:
        """As in `Progress.bound`."""
        return name_bound_limits(torch.tensor(any(map(bool, self._bound.values()))))

    def attach(self, optimiser: Optimizer) -> None:
        if optimiser not in self._optimisers:
            self._optimisers.append(optimiser)
            optimiser.register_step_pre_hook(self._before_step)
            optimiser.register_step_post_hook(self._after_step)

    def _check_names(self) -> None:
        treatment = self._treatment
        layers = [name for name, _ in self._module.named_modules() if name]
        parameters = [name for name, _ in self._module.named_parameters()]
        refuse_unmatched("reg.include", self._reg.include, layers + parameters)
        refuse_unmatched("reg.exclude", self._reg.exclude, layers + parameters)
        refuse_unmatched("train.backbone", treatment.backbone, parameters)
        refuse_unmatched("train.layer_lr", treatment.layer_lr, parameters)

    def _before_step(self, optimiser: Optimizer, args: Any, kwargs: Any) -> tuple[Any, Any]:
        # A subclass's step may call its parent's, which runs the hooks again.
        self._depth += 1
        if self._depth > 1 or not self.acts:
            return args, kwargs
        if kwargs.get("closure"):
            kwargs = kwargs | {"closure": partial(self._run_closure, optimiser, kwargs["closure"])}
        elif len(args) > 1 and args[1]:
            args = (args[0], partial(self._run_closure, optimiser, args[1]), *args[2:])
        else:
            self._penalise_(optimiser)
        self._scale_rates(optimiser)
        return args, kwargs

    def _run_closure(self, optimiser: Optimizer, closure: Callable[[], Any]) -> Any:
        """Lightning runs the training step in here, and that may set the rate too."""
        self._restore_rates(optimiser)
        loss = closure()
        self._penalise_(optimiser)
        self._scale_rates(optimiser)
        return loss

    def _after_step(self, optimiser: Optimizer, *_: Any) -> None:
        self._depth -= 1
        if self._depth:
            return
        self.n_steps += 1
        for group in optimiser.param_groups:
            self.peak_lr = max(self.peak_lr, float(group.get("lr") or 0))
        # A fused optimiser is called even where the loss scaler has it skip the step.
        if self._constrains and not getattr(optimiser, "found_inf", False):
            self._constrain_(optimiser)
        if self.acts:
            self._restore_rates(optimiser)

    def _scale_rates(self, optimiser: Optimizer) -> None:
        self._own_groups = []
        for group in optimiser.param_groups:
            if group.get("lr") is None:
                raise InputError(
                    f"{type(optimiser).__name__} has no learning rate for regsweep to scale or "
                    "decay by; give it one"
                )
            by_factor = self._sort_by_factor(group["params"])
            lr = group["lr"]
            if len(by_factor) == 1:
                group["lr"] = lr * next(iter(by_factor))
                parts = [group]
            else:
                parts = [
                    group | {"params": tensors, "lr": lr * factor}
                    for factor, tensors in by_factor.items()
                ]
            self._own_groups.append((group, lr, parts))
        optimiser.param_groups[:] = [part for *_, parts in self._own_groups for part in parts]

    def _sort_by_factor(self, tensors: list[torch.Tensor]) -> dict[float, list[torch.Tensor]]:
        if not self._has_layer_rates or not tensors:
            return {self._treatment.lr_multiplier: tensors}
        by_factor: dict[float, list[torch.Tensor]] = {}
        for tensor in tensors:
            by_factor.setdefault(self._handling_of(tensor).factor, []).append(tensor)
        return by_factor

    def _restore_rates(self, optimiser: Optimizer) -> None:
        for group, lr, parts in self._own_groups:
            # Some optimisers count their steps in the group.
            group.update(parts[0] | {"params": group["params"], "lr": lr})
        optimiser.param_groups[:] = [group for group, *_ in self._own_groups]

    @torch.no_grad()
    def _penalise_(self, optimiser: Optimizer) -> None:
        if not self._pulls:
            return
        # Under a loss scaler, a fused optimiser divides the gradient by this itself.
        scale = getattr(optimiser, "grad_scale", None)
        for tensor, start, rates in self._regularised(optimiser):
            if not has_penalties(rates):
                continue
            penalty = add_penalties(0, tensor if start is None else tensor - start, rates)
            if scale is not None:
                penalty *= scale
            if tensor.grad.is_sparse:
                # Its optimiser takes no dense gradient, so only the rows in use are penalised.
                gradient = tensor.grad.coalesce()
                tensor.grad = gradient + penalty.sparse_mask(gradient)
            else:
                tensor.grad.add_(penalty)

    @torch.no_grad()
    def _constrain_(self, optimiser: Optimizer) -> None:
        for tensor, start, rates in self._regularised(optimiser):
            if tensor.device not in self._bound:
                self._bound[tensor.device] = torch.zeros(1, dtype=torch.bool, device=tensor.device)
            shape = (1, len(tensor) if tensor.ndim else 1, -1)
            rows = tensor.reshape(shape)
            anchor = None if start is None else start.reshape(shape)
            constrain_(rows, rates, self._bound[tensor.device], anchor)
            if not tensor.is_contiguous():  # as in channels-last layout, where `rows` is a copy
                tensor.copy_(rows.view(tensor.shape))

    def _regularised(self, optimiser: Optimizer) -> Iterator[tuple[Any, Any, Rates]]:
        for group in optimiser.param_groups:
            by_role = rates_by_kind(self._reg, 0.0, float(group.get("lr") or 0), 0)
            for tensor in group["params"]:
                if tensor.grad is None:
                    continue
                handling = self._handling_of(tensor)
                if handling.role is not None:
                    yield tensor, handling.start, by_role[handling.role]

    def _handling_of(self, tensor: torch.Tensor) -> _Handling:
        """Looks on first meeting, since a layer may be lazy, or be unfrozen or added later."""
        if tensor not in self._handlings:
            self._handlings[tensor] = self._choose_handling(tensor)
        return self._handlings[tensor]

    def _choose_handling(self, tensor: torch.Tensor) -> _Handling:
        treatment = self._treatment
        names = [name for name, other in self._module.named_parameters() if other is tensor]
        if not names:
            return _Handling(None, treatment.lr_multiplier)
        name = names[0]
        factor = treatment.lr_multiplier * value_by_name(name, treatment.layer_lr, 1.0)
        if is_named(name, treatment.backbone):
            factor *= treatment.backbone_lr
        if not is_included(name, self._reg):
            return _Handling(None, factor)
        start = None
        if self._pulls and self._reg.decay_to == "start":
            start = tensor.detach().clone()
        return _Handling(find_role(self._module, name, tensor), factor, start)
