"""Measurements of trained networks, other than their scores."""

from collections.abc import Sequence

import numpy as np
import safetensors.numpy

from ..records import Run
from ..search.live import Bench, members_of


def probe_weights(runs: Sequence[Run], bench: Bench) -> dict[str, float]:
    """Returns the share of weights that are exactly zero, and their root mean square, for the built-in networks."""
    if bench.config.model.name == "own":
        return {}
    zeros, squares = [], []
    for member in (m for run in runs for m in members_of(run, bench.config, bench.scheduler.dataset.n_folds)):
        tensors = safetensors.numpy.load(bench.scheduler.store.load(member).state or b"")
        weights = np.concatenate([tensors[name].ravel() for name in sorted(tensors) if name.endswith(".weight")])
        zeros.append(np.mean(weights == 0))
        squares.append(np.square(weights, dtype=np.float64).mean())
    return {"zero_weights": float(np.mean(zeros)), "weight_rms": float(np.sqrt(np.mean(squares)))}
