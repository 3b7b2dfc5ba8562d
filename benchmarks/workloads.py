"""The networks, data and regularisers that regsweep and its peers all train."""

import math
from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True)
class Workload:
    """Every network has dropout, L2 and max-norm, and validates each epoch on a quarter as much.

    Attributes:
        n_outputs: 1 means regression.
        n_trials: How many networks regsweep trains. A peer trains fewer, each for as many steps.
        n_stacked: The ensemble sizes that the vmap peer may choose from.
        is_own: regsweep trains the peers' own `torch.nn.Module`, instead of its built-in network.
    """

    input_shape: tuple[int, ...]
    hidden: tuple[int, ...]
    n_outputs: int
    batch_size: int
    n_steps: int
    n_epochs: int
    n_trials: int
    n_stacked: tuple[int, ...] = ()
    goal: float = 1.0
    channels: tuple[int, ...] = ()
    activation: str = "relu"
    noise: str = "bernoulli"
    l1: float = 0.0
    n_folds: int = 1
    is_own: bool = False
    optimizer: str = "sgd"

    @property
    def n_train(self) -> int:
        return self.batch_size * self.n_steps

    @property
    def lr(self) -> float:
        return 0.01 if self.optimizer == "sgd" else 0.0003

    def make_data(self) -> tuple[np.ndarray, np.ndarray]:
        """Returns training rows, followed by validation rows."""
        stream = np.random.default_rng(0)
        n_rows = self.n_train + self.n_train // 4
        x = stream.standard_normal((n_rows, *self.input_shape), dtype=np.float32)
        size = math.prod(self.input_shape)
        scores = (
            x.reshape(n_rows, size)
            @ stream.standard_normal((size, self.n_outputs))
            / math.sqrt(size)
        )
        if self.n_outputs > 1:
            return x, scores.argmax(axis=1)
        return x, scores[:, 0].astype(np.float32)


P_INPUT = 0.2
P_HIDDEN = 0.5
L2 = 1e-4
MAX_NORM = 3.0
MOMENTUM = 0.9

HEADLINE = {
    "table": Workload(
        (32,), (128, 128), 2, 64, n_steps=128, n_epochs=40, n_trials=48, n_stacked=(8, 16), goal=3
    ),
    "image": Workload(
        (784,), (256, 256), 10, 128, n_steps=64, n_epochs=12, n_trials=24, n_stacked=(2, 4), goal=2
    ),
    "paper": Workload(
        (784,), (1024,) * 3, 10, 100, n_steps=60, n_epochs=4, n_trials=6, n_stacked=(1,), goal=1.4
    ),
}
_SMALL = replace(HEADLINE["table"], n_epochs=12, n_trials=32, n_stacked=(), goal=1)
VARIANTS = {
    "odd shapes": replace(
        _SMALL, input_shape=(13,), hidden=(77, 301, 19), n_outputs=7, batch_size=37
    ),
    "regression": replace(_SMALL, n_outputs=1),
    "maxout": replace(_SMALL, activation="maxout"),
    "sigmoid": replace(_SMALL, activation="sigmoid"),
    "Gaussian dropout": replace(_SMALL, noise="gaussian"),
    "L1": replace(_SMALL, l1=1e-5),
    "5 folds": replace(_SMALL, n_folds=5, n_trials=8),
    "ConvNet": replace(
        _SMALL,
        input_shape=(1, 28, 28),
        channels=(16, 32),
        hidden=(128,),
        n_outputs=10,
        n_steps=32,
        n_epochs=4,
        n_trials=12,
    ),
    "own module": replace(_SMALL, is_own=True, n_trials=16),
}
