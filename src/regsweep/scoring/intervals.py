"""The confidence interval of a paired difference, over both seeds and test rows."""

import math

import numpy as np
from scipy.special import stdtrit


def paired_interval(
    differences: np.ndarray, clusters: np.ndarray | None = None, level: float = 0.95
) -> tuple[float, float, float]:
    """Returns the mean of paired differences, and the low and high ends of its interval.

    Seeds and clusters of rows are crossed random effects. The variance of the mean is the part seen between seeds
    plus the part seen between clusters, less their interaction, which both include. The t quantile takes
    Satterthwaite's degrees of freedom. With one seed the interval covers rows only; with one cluster, seeds only.

    Args:
        differences: (seeds, rows).
        clusters: (rows,), numbered from 0; rows with one number are not independent. By default all rows are.
    """
    n_seeds, n_rows = differences.shape
    clusters = np.arange(n_rows) if clusters is None else clusters
    mean = float(differences.mean())
    # Each cluster's pull on the mean, so that large clusters weigh more.
    sizes = np.bincount(clusters)
    n_clusters = len(sizes)
    seed_effects = differences.mean(axis=1) - mean
    pulls = (
        np.stack([np.bincount(clusters, row - row.mean()) for row in differences])
        * n_clusters
        / n_rows
    )
    cluster_effects = pulls.mean(axis=0)

    parts = [
        (float(np.square(effects).sum()) / (len(effects) * (len(effects) - 1)), len(effects) - 1)
        for effects in (seed_effects, cluster_effects)
        if len(effects) > 1
    ]
    variance = sum(part for part, _ in parts)
    if len(parts) == 2:
        interaction = np.square(pulls - cluster_effects).sum() / (
            n_seeds * n_clusters * parts[0][1] * parts[1][1]
        )
        variance -= min(float(interaction), *(part for part, _ in parts))
    if variance <= 0:
        return mean, mean, mean
    freedom = variance**2 / sum(part**2 / n for part, n in parts)
    freedom = max(freedom, min(n for _, n in parts))
    margin = float(stdtrit(freedom, (1 + level) / 2)) * math.sqrt(variance)
    return mean, mean - margin, mean + margin
