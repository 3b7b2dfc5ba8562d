"""What the trainer needs of a network, and prediction on top of that."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from ..config.member import Member
from ..core.seeds import open_stream
from .products import softmax

# Rows per forward pass in prediction: as many as hold this many input values, within these bounds.
_CHUNK_VALUES, _CHUNK_ROWS = 1 << 18, (16, 512)


@dataclass(eq=False)
class Parameter:
    """A trained tensor.

    Attributes:
        value: (members, units, fan_in), contiguous.
        is_weight: False for biases and normalisation parameters, which penalties leave alone by default.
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


# Called once per parameter with its gradient, as soon as the backward pass no longer needs its value.
Update = Callable[[Parameter, torch.Tensor], None]


class Network(ABC):
    """A cohort's networks. Inputs are (members, batch, *input_shape), and outputs (members, batch, outputs).

    Attributes:
        n_keys: How many random keys each member needs for one training pass.
    """

    parameters: list[Parameter]
    n_keys: int

    @abstractmethod
    def initialise_(self, position: int, member: Member) -> None:
        """Gives the member at a position of the cohort its first weights."""

    @abstractmethod
    def forward(self, x: torch.Tensor, keys: torch.Tensor) -> torch.Tensor:
        """Makes a training pass, with the dropout that `keys`, (n_keys, members), select."""

    @abstractmethod
    def backward(self, gradient: torch.Tensor, update: Update) -> None:
        """Takes the gradient of the last training pass's output back through the network."""

    @abstractmethod
    def evaluate(self, x: torch.Tensor, keys: torch.Tensor | None = None) -> torch.Tensor:
        """Runs the full network or, given keys, one thinned network on all rows."""

    @abstractmethod
    def describe(self) -> list[str]:
        """Says, a line for each layer, which regularisers reach it."""

    def check(self, x: torch.Tensor, is_baseline: bool) -> None:  # noqa: B027
        """Raises an InputError if the network misbehaves on a batch. Only a user's own can."""

    def tensors(self) -> dict[str, torch.Tensor]:
        """Returns all that defines the trained network, member axis first. Writing to these changes it."""
        return {parameter.name: parameter.value for parameter in self.parameters}

    def load_(self, position: int, weights: dict[str, torch.Tensor]) -> None:
        for name, tensor in self.tensors().items():
            tensor[position] = weights[name]


def draw_keys(network: Network, stream: np.random.Generator, n_passes: int) -> np.ndarray:
    """Returns one member's keys, (passes, n_keys)."""
    return stream.integers(1 << 32, size=(n_passes, network.n_keys))


def sample_thinned(
    network: Network, seeds: Sequence[int], n_samples: int
) -> list[torch.Tensor | None]:
    """Returns the keys of the networks that a prediction averages: k thinned ones, or for k = 0 the full one."""
    if not n_samples:
        return [None]
    keys = np.stack(
        [draw_keys(network, open_stream("monte carlo", seed), n_samples) for seed in seeds], axis=2
    )
    return list(torch.from_numpy(keys).to(network.parameters[0].value.device))


def chunk_rows(n_rows: int, input_shape: Sequence[int]) -> list[slice]:
    size = int(np.clip(_CHUNK_VALUES // np.prod(input_shape), *_CHUNK_ROWS))
    return [slice(start, start + size) for start in range(0, n_rows, size)]


def predict(
    network: Network, x: torch.Tensor, task: str, thinned: Sequence[torch.Tensor | None]
) -> np.ndarray:
    """Returns float64 probabilities, (members, rows, classes), or standardised targets, (members, rows)."""
    total: np.ndarray | float = 0.0
    for keys in thinned:
        output = network.evaluate(x, keys).double()
        total = (
            total + (softmax(output) if task == "classification" else output[:, :, 0]).cpu().numpy()
        )
    return np.asarray(total) / len(thinned)
