"""What the trainer needs of a network."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import ClassVar

import torch

from ..config.cohort import Cohort, agreed
from ..config.member import Member
from ..core.layout import InputLayout
from .parameter import Parameter, Update


@dataclass(frozen=True)
class Blueprint:
    """All that a cohort's networks are built from.

    Attributes:
        layouts: The form of each member's inputs, as the encoder of its fold gives them.
        like: Gives the type and the device.
    """

    cohort: Cohort
    layouts: Sequence[InputLayout]
    n_outputs: int
    like: torch.Tensor

    @property
    def input_shape(self) -> tuple[int, ...]:
        return agreed([layout.shape for layout in self.layouts])


class Network(ABC):
    """A cohort's networks, from (members, batch, *input_shape) to (members, batch, outputs).

    Attributes:
        key_streams: The random stream behind each key that a member needs for one pass.
        runs_user_code: Its passes may branch in Python, and draw from the global generators.
    """

    parameters: list[Parameter]
    key_streams: Sequence[str]
    runs_user_code: ClassVar[bool] = False

    @abstractmethod
    def __init__(self, blueprint: Blueprint) -> None:
        """Builds the networks, which may be without weights until `initialise_` or `load_`."""

    @abstractmethod
    def initialise_(self, position: int, member: Member) -> None:
        """Gives the member at a position of the cohort its first weights."""

    @abstractmethod
    def forward(self, x: torch.Tensor, keys: torch.Tensor) -> torch.Tensor:
        """Makes a training pass, with the noise that `keys`, (keys, members), select."""

    @abstractmethod
    def backward(self, gradient: torch.Tensor, update: Update) -> None:
        """Takes the gradient of the last training pass's output back through the network."""

    @abstractmethod
    def evaluate(self, x: torch.Tensor, keys: torch.Tensor | None = None) -> torch.Tensor:
        """Runs the full network or, given keys, one thinned network on all rows."""

    @abstractmethod
    def tensors(self) -> dict[str, torch.Tensor]:
        """Returns the parameters and buffers, member axis first. Writing to these changes them."""

    @abstractmethod
    def describe(self) -> list[str]:
        """Says, a line for each layer, which regularisers reach it."""

    def check(self, x: torch.Tensor, is_baseline: bool) -> None:  # noqa: B027
        """Raises an InputError if the network misbehaves on a batch. Only a user's own can."""

    def load_(self, position: int, weights: Mapping[str, torch.Tensor]) -> None:
        for name, tensor in self.tensors().items():
            tensor[position] = weights[name]

    def weights_of(self, position: int) -> dict[str, torch.Tensor]:
        """Returns a copy of one member's tensors."""
        return {name: tensor[position].clone() for name, tensor in self.tensors().items()}

    @contextmanager
    def holding(self, weights: Mapping[int, Mapping[str, torch.Tensor]]) -> Iterator[None]:
        """Gives the members at some positions other weights for a while, such as their average."""
        live = {position: self.weights_of(position) for position in weights}
        try:
            for position, other in weights.items():
                self.load_(position, other)
            yield
        finally:
            for position, saved in live.items():
                self.load_(position, saved)
