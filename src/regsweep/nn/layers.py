"""The layers of the built-in networks, each with its backward pass.

Autograd would cost more than the arithmetic does on small networks. Features come last: (members, batch, features),
or (members, batch, height, width, channels).
"""

from collections.abc import Callable

import torch
from torch.nn import functional

from ..regularisers.dropout import Noise
from .architectures.plan import KERNEL
from .network import Parameter, Update
from .products import multiply, stack

aten = torch.ops.aten


class Layer:
    """Remembers from its last forward pass what its backward pass needs."""

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        raise NotImplementedError

    def backward(self, gradient: torch.Tensor, update: Update) -> torch.Tensor:
        raise NotImplementedError


class Dense(Layer):
    """x·Wᵀ + b. The weight is (members, units, fan_in), and the bias (members, 1, units)."""

    def __init__(self, weight: Parameter, bias: Parameter, is_first: bool) -> None:
        self.weight, self.bias, self.is_first = weight, bias, is_first
        self._transposed = weight.value.mT
        self._ones = weight.value.new_ones(0, 0, 0)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        self._shape = x.shape
        self._x = x if x.ndim == 3 else x.flatten(2)
        return multiply(self._x, self._transposed).add_(self.bias.value)

    def backward(self, gradient: torch.Tensor, update: Update) -> torch.Tensor:
        if self._ones.shape[2] != gradient.shape[1]:
            self._ones = gradient.new_ones(len(gradient), 1, gradient.shape[1])
        below = gradient if self.is_first else multiply(gradient, self.weight.value)
        update(self.weight, multiply(gradient.mT, self._x))
        update(
            self.bias, multiply(self._ones, gradient)
        )  # a product, since torch.sum's order depends on the cohort
        return below if self.is_first or len(self._shape) == 3 else below.view(self._shape)


class ConvPool(Layer):
    """A 3×3 convolution that keeps the size, then 2×2 max-pooling. A row of the weight is one whole filter."""

    def __init__(self, weight: Parameter, bias: Parameter, is_first: bool) -> None:
        self.weight, self.bias, self.is_first = weight, bias, is_first
        self._filters = weight.value.unflatten(2, (KERNEL, KERNEL, -1)).movedim(4, 2)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        # Inputs arrive with channels first. Beyond this layer they come last, which oneDNN runs faster.
        self._x = x if self.is_first else x.movedim(4, 2)
        self._saved, outputs = [], []
        for images, filters, bias in zip(self._x, self._filters, self.bias.value, strict=True):
            maps = functional.conv2d(images, filters, bias[0], padding=1).contiguous(
                memory_format=torch.channels_last
            )
            pooled, positions = functional.max_pool2d_with_indices(maps, [2, 2], ceil_mode=True)
            self._saved.append((maps, positions))
            outputs.append(pooled.movedim(1, 3))
        return stack(outputs).contiguous()

    def backward(self, gradient: torch.Tensor, update: Update) -> torch.Tensor:
        wanted = [not self.is_first, True, True]
        one, results = [1, 1], []
        for above, images, filters, (maps, positions) in zip(
            gradient.movedim(4, 2), self._x, self._filters, self._saved, strict=True
        ):
            spread = aten.max_pool2d_with_indices_backward(
                above, maps, [2, 2], [2, 2], [0, 0], one, True, positions
            )
            results.append(
                aten.convolution_backward(
                    spread, images, filters, [len(filters)], one, one, one, False, [0, 0], 1, wanted
                )
            )
        below, weights, biases = map(list, zip(*results, strict=True))
        update(self.weight, stack(weights).movedim(2, 4).flatten(2).contiguous())
        update(self.bias, stack(biases).unsqueeze(1))
        return gradient if self.is_first else stack(below).movedim(2, 4).contiguous()


class Relu(Layer):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        self._output = x.relu_()
        return x

    def backward(self, gradient: torch.Tensor, update: Update) -> torch.Tensor:
        return aten.threshold_backward.default(gradient, self._output, 0)


class Maxout(Layer):
    """The largest of several linear pieces. Piece k of unit j is input feature k·units + j."""

    def __init__(self, n_pieces: int) -> None:
        self.n_pieces = n_pieces

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        self._pieces = x.unflatten(-1, (self.n_pieces, -1))
        self._output = self._pieces.amax(dim=-2, keepdim=True)
        return self._output.squeeze(-2)

    def backward(self, gradient: torch.Tensor, update: Update) -> torch.Tensor:
        is_largest = torch.eq(
            self._pieces, self._output, out=self._pieces
        )  # as floats, which multiply faster
        return is_largest.mul_(gradient.unsqueeze(-2)).flatten(-2)


class Smooth(Layer):
    """An activation with an exponential in it."""

    def __init__(self, name: str) -> None:
        self._function = getattr(functional, name)
        self._derivative = getattr(aten, f"{name}_backward").default
        self._needs_output = name in ("sigmoid", "tanh")

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        output = _per_member(self._function, x)
        self._saved = output if self._needs_output else x
        return output

    def backward(self, gradient: torch.Tensor, update: Update) -> torch.Tensor:
        return _per_member(self._derivative, gradient, self._saved)


def _per_member(function: Callable[..., torch.Tensor], *tensors: torch.Tensor) -> torch.Tensor:
    # A CPU computes the elements left over after the last full vector another way, with other last bits.
    if not tensors[0].is_cpu:
        return function(*tensors)
    return stack([function(*member) for member in zip(*tensors, strict=True)])


class Dropout(Layer):
    """Drops units if it has been given keys, and otherwise passes on their mean."""

    def __init__(self, noise: Noise) -> None:
        self.noise = noise
        self.keys: torch.Tensor | None = None
        self.share_mask = False

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return (
            self.noise.expect(x)
            if self.keys is None
            else self.noise.sample(x, self.keys, self.share_mask)
        )

    def backward(self, gradient: torch.Tensor, update: Update) -> torch.Tensor:
        return self.forward(gradient)
