"""The dense layer: x·Wᵀ + b."""

from typing import Any

import torch

from ..parameter import Parameter, Update
from ..products import multiply
from .base import Backward, Mode
from .weighted import WeightedLayer


class Dense(WeightedLayer):
    """Flattens each row, and then multiplies it.

    On a small network each call to PyTorch counts, so views are made once and only if needed.
    """

    def __init__(self, name: str, shape: tuple[int, int, int], like: torch.Tensor) -> None:
        super().__init__(name, shape, like)
        self._transposed = self.weight.value.mT
        self._ones: dict[int, torch.Tensor] = {}

    def forward(self, x: torch.Tensor, mode: Mode) -> torch.Tensor:
        if torch.is_grad_enabled():
            return _ByHand.apply(self, mode, x, self.weight.leaf, self.bias.leaf)
        return self.record(x, mode, needs_gradient=False)[0]

    def record(
        self, x: torch.Tensor, mode: Mode, *, needs_gradient: bool
    ) -> tuple[torch.Tensor, Backward]:
        rows = x if x.ndim == 3 else x.flatten(2)

        def backward(gradient: torch.Tensor, update: Update) -> torch.Tensor:
            below = gradient
            if needs_gradient:
                below = multiply(gradient, self.weight.value)
                below = below if rows is x else below.view(x.shape)
            update(self.weight, multiply(gradient.mT, rows))
            update(self.bias, self._sum_rows(gradient))
            return below

        return multiply(rows, self._transposed).add_(self.bias.value), backward

    def _sum_rows(self, gradient: torch.Tensor) -> torch.Tensor:
        # A product, since the order of torch.sum depends on the cohort.
        n_members, n_rows, _ = gradient.shape
        if n_rows not in self._ones:
            self._ones[n_rows] = gradient.new_ones(n_members, 1, n_rows)
        return multiply(self._ones[n_rows], gradient)


class _ByHand(torch.autograd.Function):
    """Lends autograd the hand-written pass, since the fastest products lie outside PyTorch."""

    @staticmethod
    def forward(
        context: Any, layer: Dense, mode: Mode, x: torch.Tensor, *leaves: torch.Tensor
    ) -> torch.Tensor:
        output, context.by_hand = layer.record(x.detach(), mode, needs_gradient=x.requires_grad)
        context.layer = layer
        return output.detach()  # autograd forbids in-place changes to a view made in here

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        found: dict[Parameter, torch.Tensor] = {}
        below = context.by_hand(gradient.contiguous(), found.__setitem__)
        if not context.needs_input_grad[2]:
            below = None
        return None, None, below, found[context.layer.weight], found[context.layer.bias]
