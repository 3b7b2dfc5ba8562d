"""The activations that `model.activation` names."""

import torch
from torch.nn import functional

from ..parameter import Update
from ..products import per_member
from .base import Backward, Layer, Mode

aten = torch.ops.aten


class Relu(Layer):
    """With `in_place` it overwrites its input, which nothing else may then need."""

    def __init__(self, *, in_place: bool = False) -> None:
        self._in_place = in_place

    def forward(self, x: torch.Tensor, mode: Mode) -> torch.Tensor:
        if self._in_place and not x.requires_grad:
            return x.relu_()
        return x.relu()

    def record(
        self, x: torch.Tensor, mode: Mode, *, needs_gradient: bool
    ) -> tuple[torch.Tensor, Backward]:
        output = self.forward(x, mode)

        def backward(gradient: torch.Tensor, update: Update) -> torch.Tensor:
            return aten.threshold_backward.default(gradient, output, 0)

        return output, backward


class Maxout(Layer):
    """The largest of several linear pieces. Piece k of unit j is input feature k·units + j."""

    def __init__(self, n_pieces: int) -> None:
        self._n_pieces = n_pieces

    def forward(self, x: torch.Tensor, mode: Mode) -> torch.Tensor:
        return x.unflatten(-1, (self._n_pieces, -1)).amax(dim=-2)

    def record(
        self, x: torch.Tensor, mode: Mode, *, needs_gradient: bool
    ) -> tuple[torch.Tensor, Backward]:
        output = self.forward(x, mode)

        def backward(gradient: torch.Tensor, update: Update) -> torch.Tensor:
            pieces = x.unflatten(-1, (self._n_pieces, -1))
            is_largest = torch.empty_like(pieces)  # as floats, which multiply faster
            torch.eq(pieces, output.unsqueeze(-2), out=is_largest)
            return is_largest.mul_(gradient.unsqueeze(-2)).flatten(-2)

        return output, backward


class Smooth(Layer):
    """An activation of `torch.nn.functional` that has an exponential in it."""

    def __init__(self, name: str) -> None:
        self._function = getattr(functional, name)
        self._derivative = getattr(aten, f"{name}_backward").default
        self._derives_from_output = name in ("sigmoid", "tanh")

    def forward(self, x: torch.Tensor, mode: Mode) -> torch.Tensor:
        return per_member(self._function, x)

    def record(
        self, x: torch.Tensor, mode: Mode, *, needs_gradient: bool
    ) -> tuple[torch.Tensor, Backward]:
        output = self.forward(x, mode)
        saved = output if self._derives_from_output else x

        def backward(gradient: torch.Tensor, update: Update) -> torch.Tensor:
            return per_member(self._derivative, gradient, saved)

        return output, backward
