"""Independent random streams, each named by its purpose and keyed by whole numbers."""

import hashlib

import numpy as np


def derive_seed(purpose: str, *keys: int) -> int:
    """Returns a 31-bit seed, which every library accepts."""
    return int(_sequence(purpose, keys).generate_state(1)[0] >> 1)


def open_stream(purpose: str, *keys: int) -> np.random.Generator:
    """Returns a generator that depends on its arguments and on nothing drawn before."""
    return np.random.Generator(np.random.PCG64(_sequence(purpose, keys)))


def _sequence(purpose: str, keys: tuple[int, ...]) -> np.random.SeedSequence:
    return np.random.SeedSequence(
        int.from_bytes(hashlib.sha256(repr((purpose, *map(int, keys))).encode()).digest())
    )
