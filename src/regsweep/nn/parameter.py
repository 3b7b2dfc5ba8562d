"""A trained tensor, and which regularisers reach it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import torch


@dataclass(eq=False)
class Parameter:
    """A trained tensor.

    Attributes:
        name: Its name in stored weights, whose digest covers it.
        value: (members, units, fan_in), contiguous.
        is_weight: False for biases and normalisation parameters, which penalties leave alone.
        has_units: Each row is one unit's incoming weights, so max-norm applies.
    """

    name: str
    value: torch.Tensor
    is_weight: bool
    has_units: bool

    @property
    def kind(self) -> int:
        """0 for a bias, 1 for a weight, 2 for a weight with units."""
        return self.is_weight + self.has_units

    @cached_property
    def leaf(self) -> torch.Tensor:
        """The same memory as `value`, as autograd follows it. A forward pass computes with this."""
        return self.value.detach().requires_grad_()


# Takes a parameter's gradient, as soon as the backward pass no longer needs its value.
Update = Callable[[Parameter, torch.Tensor], None]
