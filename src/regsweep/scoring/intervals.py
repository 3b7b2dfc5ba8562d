"""The confidence interval of a paired difference, over both seeds and test rows."""

import math

import numpy as np
from scipy.special import stdtrit


def paired_interval(
    differences: np.ndarray, clusters: np.ndarray | None = None, level: float = 0.95
) -> tuple[float, float, float]:
    """Returns the mean of paired differences, and the low and high ends of its interval.

    Seeds and clusters of rows are crossed random effects. The variance of the mean is the part
    seen between seeds plus the part seen between clusters, less their interaction, which both
    include. The t quantile takes Satterthwaite's degrees of freedom. With one seed the interval
    covers rows only; with one cluster, seeds only.

    Args:
        differences: (seeds, rows).
        clusters: (rows,), numbered from 0. Rows with one number are not independent. By default
            all rows are.
    """
    mean = float(differences.mean())
    variance, parts = _estimate_variance(differences, clusters)
    if variance <= 0:
        return mean, mean, mean
    freedom = variance**2 / sum(part**2 / n_free for part, n_free in parts)
    freedom = max(freedom, min(n_free for _, n_free in parts))
    margin = t_quantile(freedom, level) * math.sqrt(variance)
    return mean, mean - margin, mean + margin


def t_quantile(freedom: float, level: float) -> float:
    """Returns how many standard errors a two-sided interval reaches to each side."""
    return float(stdtrit(freedom, (1 + level) / 2))


def row_error(differences: np.ndarray, clusters: np.ndarray | None = None) -> float:
    """Returns the standard error of the mean that would remain with any number of seeds."""
    variance, parts = _estimate_variance(differences, clusters)
    of_seeds = parts[0][0] if len(differences) > 1 else 0
    return math.sqrt(max(variance - of_seeds, 0))


def _estimate_variance(
    differences: np.ndarray, clusters: np.ndarray | None
) -> tuple[float, list[tuple[float, int]]]:
    """Returns that of the mean, and its parts for seeds and rows with their degrees of freedom."""
    n_seeds, n_rows = differences.shape
    if clusters is None:
        clusters = np.arange(n_rows)
    seed_effects = differences.mean(axis=1) - float(differences.mean())
    # Each cluster's pull on the mean, so that large clusters weigh more.
    sums = np.stack([np.bincount(clusters, row - row.mean()) for row in differences])
    n_clusters = sums.shape[1]
    pulls = sums * n_clusters / n_rows
    cluster_effects = pulls.mean(axis=0)

    parts = []
    for effects in (seed_effects, cluster_effects):
        n_free = len(effects) - 1
        if n_free:
            parts.append((float(np.square(effects).sum()) / (len(effects) * n_free), n_free))
    variance = sum(part for part, _ in parts)
    if len(parts) == 2:
        squares = np.square(pulls - cluster_effects).sum()
        interaction = float(squares / (n_seeds * n_clusters * (n_seeds - 1) * (n_clusters - 1)))
        variance -= min(interaction, *(part for part, _ in parts))
    return variance, parts
