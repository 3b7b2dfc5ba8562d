"""What dense and convolutional layers share."""

import numpy as np
import torch

from ..parameter import Parameter
from .base import Layer


class WeightedLayer(Layer):
    """Has a weight, (members, units, fan_in), and a bias, (members, 1, units).

    Args:
        like: Gives the type and the device.
    """

    def __init__(self, name: str, shape: tuple[int, int, int], like: torch.Tensor) -> None:
        n_members, n_units, self._fan_in = shape
        weight = like.new_empty(shape)
        bias = like.new_empty(n_members, 1, n_units)
        self.weight = Parameter(f"{name}.weight", weight, is_weight=True, has_units=True)
        self.bias = Parameter(f"{name}.bias", bias, is_weight=False, has_units=False)
        self.parameters = (self.weight, self.bias)

    def initialise_(self, position: int, stream: np.random.Generator) -> None:
        """Draws uniformly from ±1/√fan_in, as `torch.nn` does."""
        for parameter in self.parameters:
            uniform = stream.random(tuple(parameter.value.shape[1:]), dtype="float32")
            parameter.value[position] = (2 * torch.from_numpy(uniform) - 1) * self._fan_in**-0.5
