"""Compiles the CPU kernels, or reads them from Numba's cache, ahead of the first job."""

import numpy as np

from ..nn.optimisers import RULES
from ..regularisers.dropout import drop_arrays
from ..regularisers.update import Rates


def load_kernels() -> None:
    x = np.ones((1, 1, 1), np.float32)
    keys = np.ones(1, np.int64)
    drop_arrays(x, x.copy(), keys, keys, x[0, 0], x[0, 0, :0])
    rates = np.ones((1, len(Rates._fields)), np.float32)
    for rule in RULES.values():
        if rule.update_arrays_:
            slots = np.ones((rule.n_slots, *x.shape), np.float32)
            rule.update_arrays_(x.copy(), x, slots, rates, np.ones(1, bool), x[:0])
