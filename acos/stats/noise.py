"""The level of the noise in distances from a subspace, and the distance that it explains."""

import math

import numpy as np
from scipy.special import chdtri

from acos.stats.projection import Distances
from acos.typing import Flags, Floats

FALSE_ALARMS = 0.01


def distinct(values: Floats) -> Flags:
    """True at the first of each value. Copies of a column hold one draw of the noise."""
    first = np.zeros(len(values), bool)
    first[np.unique(values, return_index=True)[1]] = True
    return first


def noise_level(distances: Distances) -> float:
    """The sigma with distance^2 ~ sigma^2 chi2(dof) for the inliers, even if they are a minority.

    The lowest tenth gives an upper bound, and medians of the columns that it explains close in.
    """
    usable = (distances.dof > 0) & (distances.distance > 0) & distinct(distances.distance)
    if not usable.any():
        return 0.0
    rss = distances.distance[usable] ** 2
    dof, which = np.unique(distances.dof[usable], return_inverse=True)
    variance = np.quantile(rss / chdtri(dof, 0.9)[which], 0.1)
    for _ in range(4):
        explained = rss <= variance * chdtri(dof, 1e-4)[which]
        variance = np.median((rss / chdtri(dof, 0.5)[which])[explained])
    return math.sqrt(variance)


def noise_cutoff(distances: Distances, sigma: float) -> Floats:
    """The distances that noise exceeds in a share FALSE_ALARMS of matrices.

    A sketch colours the noise and the subspace has errors, so squared distances spread wider than
    chi-squared. Their degrees of freedom are cut to match their variance (Satterthwaite 1946).
    """
    dof = np.maximum(distances.dof, 1)
    counts, which = np.unique(dof, return_inverse=True)
    squares, variance, overdispersion = distances.distance**2 / dof, sigma**2, 1.0
    usable = (squares > 0) & distinct(distances.distance)
    for _ in range(5):
        tails = chdtri(counts / overdispersion, FALSE_ALARMS / len(dof)) * overdispersion / counts
        limit = variance * tails[which]
        explained = (squares <= limit) & usable
        if not explained.any():
            break
        variance = squares[explained].mean()
        ratio = np.mean((squares[explained] / variance - 1) ** 2 * dof[explained] / 2)
        overdispersion = float(np.clip(1.25 * ratio, 1, 5))  # such a sum's tail is heavier still
    return np.sqrt(limit * dof)
