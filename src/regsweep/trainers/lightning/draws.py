"""Gives all members the same data, although each has a seed of its own.

A member is seeded once, as in a plain script. But a `random_split` without a generator would then
give each seed, and each size of network, other validation and test rows. So every step that makes
the data draws what it drew in one run: that of the module as written, on the study's seed.
"""

import pickle
import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pytorch_lightning as pl
import torch

from ...data.loaders import UserLoaders


def seed_as_a_script_does(seed: int) -> None:
    pl.seed_everything(seed % 2**32, workers=True, verbose=False)


def capture_generators() -> bytes:
    states = random.getstate(), np.random.get_state(), torch.get_rng_state().numpy()
    return pickle.dumps(states)


def _restore_generators(captured: bytes) -> None:
    python_state, numpy_state, torch_state = pickle.loads(captured)
    random.setstate(python_state)
    np.random.set_state(numpy_state)
    torch.set_rng_state(torch.from_numpy(torch_state))


class Draws:
    """One member's way through the steps that make the data.

    Attributes:
        states: By step, the generators before it. A step that is not there yet is recorded.
        drawing_steps: Those that have drawn a number.
    """

    def __init__(self, seed: int, data: UserLoaders) -> None:
        self._seed = seed
        self._has_split_seed = seed == data.split_seed
        self.states = dict(data.draws)
        self.drawing_steps: set[str] = set()

    @contextmanager
    def fixed(self, step: str) -> Iterator[None]:
        before = capture_generators()
        recorded = self.states.setdefault(step, before)
        _restore_generators(recorded)
        yield
        has_drawn = capture_generators() != recorded
        if has_drawn:
            self.drawing_steps.add(step)
        if self._has_split_seed and has_drawn:
            return  # as the plain script goes on
        if before == recorded and not self._has_split_seed:
            # The user's code has set a seed of its own, so fresh seeds would all train alike.
            seed_as_a_script_does(self._seed)
        else:
            _restore_generators(before)
