"""A network is a tree of layers. A layer needs only a forward pass."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
import torch

from ..parameter import Parameter, Update

# Takes the gradient of a layer's output, updates its parameters, and returns its input's gradient.
# Where that was not asked for, the result means nothing.
Backward = Callable[[torch.Tensor, Update], torch.Tensor]


class Mode(NamedTuple):
    """What kind of pass this is.

    Attributes:
        keys: A random key for each member, (members,), for each layer that has a `stream`. A
            prediction has none, unless it samples a thinned network.
    """

    is_training: bool
    keys: Mapping["Layer", torch.Tensor]


class Layer(ABC):
    """One layer of all of a cohort's members.

    On a CPU, a member's bits must not depend on its cohort. PyTorch's sums and exponentials do, by
    the way that they fill vectors, so take those with `products.per_member`.

    Attributes:
        buffers: By name, tensors that are saved with the weights but not trained, member axis
            first. A forward pass changes them in place.
        stream: Names the random stream of the layer's keys, if it needs any. Each regulariser has
            its own, so that adding one moves no other's draws.
    """

    parameters: Sequence[Parameter] = ()
    buffers: Mapping[str, torch.Tensor] = MappingProxyType({})
    children: Sequence["Layer"] = ()
    stream: str | None = None

    @abstractmethod
    def forward(self, x: torch.Tensor, mode: Mode) -> torch.Tensor:
        """Returns the output, in operations that autograd can follow."""

    def initialise_(self, position: int, stream: np.random.Generator) -> None:  # noqa: B027
        """Gives one member this layer's own first parameters and buffers."""

    def walk(self) -> Iterator["Layer"]:
        """Yields this layer and all below it. Weights and keys are drawn in this order."""
        yield self
        for child in self.children:
            yield from child.walk()

    @cached_property
    def all_parameters(self) -> list[Parameter]:
        return [parameter for layer in self.walk() for parameter in layer.parameters]

    def record(
        self, x: torch.Tensor, mode: Mode, *, needs_gradient: bool
    ) -> tuple[torch.Tensor, Backward]:
        """Makes a forward pass, and returns its output and its backward pass.

        This one uses autograd. Override it only where `benchmarks.layers` shows a gain.

        Args:
            needs_gradient: Whether anything is trained before this layer.
        """
        parameters = self.all_parameters
        leaves = [parameter.leaf for parameter in parameters]
        if needs_gradient:
            x = x.detach().requires_grad_()
            leaves.append(x)
        with torch.enable_grad():
            output = self.forward(x, mode)

        def backward(gradient: torch.Tensor, update: Update) -> torch.Tensor:
            gradients = torch.autograd.grad(output, leaves, gradient, materialize_grads=True)
            for parameter, found in zip(parameters, gradients, strict=False):
                update(parameter, found.contiguous())
            return gradients[-1].contiguous()

        return output.detach(), backward


class Sequential(Layer):
    """Each child takes the output of the one before, and keeps its own backward pass."""

    def __init__(self, children: Sequence[Layer]) -> None:
        self.children = children

    def forward(self, x: torch.Tensor, mode: Mode) -> torch.Tensor:
        for child in self.children:
            x = child.forward(x, mode)
        return x

    def record(
        self, x: torch.Tensor, mode: Mode, *, needs_gradient: bool
    ) -> tuple[torch.Tensor, Backward]:
        passes = []
        for child in self.children:
            if needs_gradient or child.all_parameters:
                x, child_backward = child.record(x, mode, needs_gradient=needs_gradient)
                passes.append(child_backward)
                needs_gradient = True
            else:
                x = child.forward(x, mode)

        def backward(gradient: torch.Tensor, update: Update) -> torch.Tensor:
            while passes:
                gradient = passes.pop()(gradient, update)
            return gradient

        return x, backward
