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
    n_seeds, n_rows = differences.shape
    if clusters is None:
        clusters = np.arange(n_rows)
    mean = float(differences.mean())
    seed_effects = differences.mean(axis=1) - mean
    # Each cluster's pull on the mean, so that large clusters weigh more.
    sums = np.stack([np.bincount(clusters, row - row.mean()) for row in differences])
    n_clusters = sums.shape[1]
    pulls = sums * n_clusters / n_rows
    cluster_effects = pulls.mean(axis=0)

    parts = []
    freedoms = []
    for effects in (seed_effects, cluster_effects):
        n_effects = len(effects)
        if n_effects > 1:
            parts.append(float(np.square(effects).sum()) / (n_effects * (n_effects - 1)))
            freedoms.append(n_effects - 1)
    variance = sum(parts)
    if len(parts) == 2:
        squares = np.square(pulls - cluster_effects).sum()
        interaction = float(squares / (n_seeds * n_clusters * math.prod(freedoms)))
        variance -= min(interaction, *parts)
    if variance <= 0:
        return mean, mean, mean
    freedom = variance**2 / sum(part**2 / n for part, n in zip(parts, freedoms, strict=True))
    freedom = max(freedom, min(freedoms))
    margin = float(stdtrit(freedom, (1 + level) / 2)) * math.sqrt(variance)
    return mean, mean - margin, mean + margin
