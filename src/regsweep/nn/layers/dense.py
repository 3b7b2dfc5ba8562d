"""The dense layer: x·Wᵀ + b."""

from typing import Any

import torch

from ..parameter import Update
from ..products import multiply
from .base import Backward, Mode
from .weighted import WeightedLayer


class Dense(WeightedLayer):
    """Flattens each row, and then multiplies it."""

    def forward(self, x: torch.Tensor, mode: Mode) -> torch.Tensor:
        if torch.is_grad_enabled():
            return _Linear.apply(x.flatten(2), self.weight.leaf, self.bias.leaf)
        return _linear(x.flatten(2), self.weight.value, self.bias.value)

    def record(
        self, x: torch.Tensor, mode: Mode, *, needs_gradient: bool
    ) -> tuple[torch.Tensor, Backward]:
        rows = x.flatten(2)

        def backward(gradient: torch.Tensor, update: Update) -> torch.Tensor:
            below = gradient
            if needs_gradient:
                below = multiply(gradient, self.weight.value).view(x.shape)
            update(self.weight, multiply(gradient.mT, rows))
            update(self.bias, _sum_rows(gradient))
            return below

        return _linear(rows, self.weight.value, self.bias.value), backward


def _linear(rows: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    return multiply(rows, weight.mT).add_(bias)


def _sum_rows(gradient: torch.Tensor) -> torch.Tensor:
    # A product, since the order of torch.sum depends on the cohort.
    n_members, n_rows, _ = gradient.shape
    return multiply(gradient.new_ones(n_members, 1, n_rows), gradient)


class _Linear(torch.autograd.Function):
    """Lets autograd through `multiply`, whose fastest routes lie outside PyTorch."""

    @staticmethod
    def forward(
        context: Any, rows: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor
    ) -> torch.Tensor:
        context.save_for_backward(rows, weight)
        return _linear(rows, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        rows, weight = context.saved_tensors
        gradient = gradient.contiguous()
        below = multiply(gradient, weight) if context.needs_input_grad[0] else None
        return below, multiply(gradient.mT, rows), _sum_rows(gradient)
