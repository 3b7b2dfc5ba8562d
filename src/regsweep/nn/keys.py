"""Draws the keys from which a network's layers make their noise."""

from collections.abc import Sequence

import numpy as np
import torch

from ..config.member import Member
from ..core.seeds import open_stream
from .network import Network

_N_KEYS = 1 << 32


def draw_training_keys(network: Network, member: Member, epoch: int, n_steps: int) -> np.ndarray:
    """Returns one member's keys for an epoch, (steps, keys)."""
    streams = np.array(network.key_streams, dtype=str)
    keys = np.empty((n_steps, len(streams)), np.int64)
    for name in set(network.key_streams):
        is_its = streams == name
        stream = open_stream(name, member.seed, member.fold, epoch)
        keys[:, is_its] = stream.integers(_N_KEYS, size=(n_steps, is_its.sum()))
    return keys


def sample_thinned(
    network: Network, seeds: Sequence[int], n_samples: int
) -> list[torch.Tensor | None]:
    """Returns the keys of the networks that a prediction averages. None is the full network."""
    if not n_samples:
        return [None]
    shape = (n_samples, len(network.key_streams))
    keys = [open_stream("monte carlo", seed).integers(_N_KEYS, size=shape) for seed in seeds]
    device = network.parameters[0].value.device
    return list(torch.from_numpy(np.stack(keys, axis=2)).to(device))
