"""The two ways to act from outside the network: on a step's batch, and on the weights scored."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch

from ..core.layout import InputLayout


class Batch(NamedTuple):
    """One step's rows.

    Attributes:
        x: (members, batch, *input_shape).
        targets: (members, batch, outputs): each class's share, or the standardised target.
        weights: (members, batch, 1), each row's weight in the loss. None weighs all alike.
    """

    x: torch.Tensor
    targets: torch.Tensor
    weights: torch.Tensor | None = None


@dataclass(frozen=True)
class HookSetup:
    """What a hook is made from. It is made only for a cohort in which some member has it on.

    Attributes:
        strengths: Each member's value of the regulariser's key.
        n_steps: The steps of a whole run.
        like: Gives the type and the device.
    """

    strengths: Sequence[Any]
    layouts: Sequence[InputLayout]
    task: str
    n_outputs: int
    n_steps: int
    like: torch.Tensor


class BatchChange(ABC):
    """Changes training batches. It must leave the rows of a member that has it off as they are."""

    def __init__(self, setup: HookSetup) -> None:
        self.setup = setup

    def draw(self, position: int, stream: np.random.Generator, n_steps: int) -> np.ndarray:
        """Returns one member's random numbers for an epoch, (steps, ...), from its own stream.

        They are drawn ahead, since a step on a GPU is replayed without its Python.
        """
        return np.empty((n_steps, 0))

    @abstractmethod
    def apply(self, batch: Batch, draws: torch.Tensor) -> Batch:
        """Returns the changed batch, given one step's draws, (members, ...)."""


class WeightAverage(ABC):
    """Weights that follow the live ones, and are scored and kept in their place.

    The trainer starts `tensors` as a copy of the first weights, and saves them with the member.
    It ignores those of a member that has the regulariser off.
    """

    def __init__(self, setup: HookSetup, live: Mapping[str, torch.Tensor]) -> None:
        self.setup = setup
        self.tensors = {name: torch.zeros_like(tensor) for name, tensor in live.items()}

    @abstractmethod
    def update_(self, live: Mapping[str, torch.Tensor]) -> None:
        """Takes in the weights after a step."""
