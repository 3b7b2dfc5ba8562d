"""The global random generators, which only a user's own code draws from."""

import random

import numpy as np
import torch

from ..core.seeds import derive_seed


def seed_generators(purpose: str, *keys: int) -> None:
    seed = derive_seed(purpose, *keys)
    random.seed(seed)
    np.random.seed(seed)
    torch.manual_seed(seed)
