"""How much each searched key mattered: the share of the trials' ranking that it explains alone.

Ranks let pruned and diverged trials count, without setting their scores against those of later
epochs.
"""

from collections.abc import Sequence

import numpy as np

from ..config.catalogue import is_off
from ..config.section import show
from ..config.space import Choices, Dimension, Space
from ..results.runs import Run, rank_key
from ..scoring.objective import Objective

MIN_TRIALS = 16
_TRIALS_PER_BIN, _MAX_BINS = 8, 6


def measure_importances(
    trials: Sequence[Run], space: Space, objective: Objective
) -> dict[str, float]:
    """Returns a share from 0 to 1 for each key that varies, largest first, given enough trials."""
    if len(trials) < MIN_TRIALS:
        return {}
    # The last item is the trial's number. Without it ties share a rank, so order explains nothing.
    standings = [rank_key(trial, objective)[:-1] for trial in trials]
    _, levels, counts = np.unique(
        np.array(standings, dtype=float), axis=0, return_inverse=True, return_counts=True
    )
    ranks = (counts.cumsum() - counts / 2)[levels]
    groups = {key: _group(key, dimension, trials) for key, dimension in space.dimensions.items()}
    shares = {key: _share_explained(ranks, bins) for key, bins in groups.items() if bins.any()}
    return dict(sorted(shares.items(), key=lambda item: -item[1]))


def _group(key: str, dimension: Dimension, trials: Sequence[Run]) -> np.ndarray:
    """Numbers each trial's group from 0: its choice, or "off", or a bin of a range."""
    values = [trial.params[key] for trial in trials]
    if isinstance(dimension, Choices):
        return np.unique([show(value) for value in values], return_inverse=True)[1]
    numbers = [value for value in values if not is_off(key, value)] or [0]
    n_bins = min(_MAX_BINS, max(2, len(numbers) // _TRIALS_PER_BIN))
    edges = np.quantile(numbers, np.arange(1, n_bins) / n_bins)
    bins = [-1 if is_off(key, value) else edges.searchsorted(value) for value in values]
    return np.unique(bins, return_inverse=True)[1]


def _share_explained(ranks: np.ndarray, groups: np.ndarray) -> float:
    """Returns 1 − variance within groups / variance in all. Chance alone explains about 0."""
    sizes = np.bincount(groups)
    if len(sizes) == len(ranks) or not ranks.var():
        return 0.0
    within = np.square(ranks - (np.bincount(groups, ranks) / sizes)[groups]).sum() / (
        len(ranks) - len(sizes)
    )
    return max(0.0, float(1 - within / ranks.var(ddof=1)))


def name_leaders(shares: dict[str, float]) -> str:
    leaders = [key for key, share in shares.items() if share >= 0.1][:3]
    return f"Most important: {', then '.join(leaders)}." if leaders else "No single key stands out."
