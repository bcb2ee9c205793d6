"""The default method: learn a model from a sample of the columns, then score all in one pass.

docs/detector.md explains it.
"""

import math

import numpy as np

from acos.methods.auto.model import Model, fit_sample
from acos.methods.auto.sample import draw_sample
from acos.methods.auto.scan import blame, scan
from acos.methods.result import Found
from acos.options import Count, NonNegative, Share
from acos.seeds import stream
from acos.sensing import CountingSensor
from acos.stats.spatial import Grid, check_grid

__all__ = ["FALSE_ALARMS", "REVISION", "Model", "auto", "fit_model", "scan", "threshold"]

REVISION = 4
FALSE_ALARMS = 0.01
NOT_LOW_RANK = (
    "The data are not close to low rank. A flag means that a point lies beyond the data's own "
    "tails; many outliers of every size widen those, so read the ranking too."
)


def auto(
    sensor: CountingSensor,
    *,
    false_alarms: Share = FALSE_ALARMS,
    rank: Count | None = None,
    sigma: NonNegative | None = None,
    grid: Grid | None = None,
    seed: int = 0,
) -> Found:
    """Give each column a p-value under a robust model of the columns, and flag the smallest."""
    n2, rng = sensor.shape[1], stream(seed, "sample")
    grid = check_grid(grid, n2)
    sample = draw_sample(sensor, rng)
    model, scores = fit_sample(sample, n2, rank, sigma, rng)
    sensor.begin_step2()
    cutoff = threshold(n2, false_alarms)
    if len(scores) == n2:
        blamed = blame(model, sample.points[:, sample.places[scores > cutoff]])
    else:
        scores, blamed = scan(model, sensor, cutoff)
    if grid:
        from acos.methods.auto.grid import with_surround  # tables need no SciPy

        scores = with_surround(model.basis, sensor, grid, scores, cutoff)
        blamed = blame(model, sensor.measure(None, np.flatnonzero(scores > cutoff)))
    notes = [] if model.low_rank else [NOT_LOW_RANK]
    if unscored := np.count_nonzero(np.isnan(scores)):
        notes.append(
            f"{unscored:,} of the points cannot be scored: too few of their entries exist."
        )
    return Found(
        outliers=np.flatnonzero(scores > cutoff),
        scores=scores,
        threshold=cutoff,
        pvalues=10.0**-scores,
        rank=model.rank,
        basis=model.basis,
        blame=blamed,
        notes=tuple(notes),
    )


def fit_model(
    sensor: CountingSensor, *, rank: int | None = None, sigma: float | None = None, seed: int = 0
) -> Model:
    """Learn the model that `auto` would, from a sample of the columns."""
    rng = stream(seed, "sample")
    return fit_sample(draw_sample(sensor, rng), sensor.shape[1], rank, sigma, rng).model


def threshold(n_points: int, false_alarms: float) -> float:
    """The score that any of so many inliers passes with that chance at most (Bonferroni)."""
    return math.log10(n_points / false_alarms)
