"""Compiles the CPU kernels, or reads them from Numba's cache, ahead of the first job."""

import numpy as np

from ..regularisers.dropout import drop_arrays
from ..regularisers.update import Rates, update_arrays_


def load_kernels() -> None:
    x, whole = np.ones((1, 1, 1), np.float32), np.ones(1, np.int64)
    drop_arrays(x, x.copy(), whole, whole, x[0, 0], x[0, 0, :0])
    update_arrays_(
        x.copy(), x, x[None].copy(), np.ones((1, len(Rates._fields)), np.float32), np.ones(1, bool)
    )
