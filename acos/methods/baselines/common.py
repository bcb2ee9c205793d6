"""What the baselines share: the sketch that they see, and the rule that reports outliers."""

from collections.abc import Callable
from typing import Annotated, NamedTuple

import numpy as np

from acos.errors import InputError
from acos.methods.result import Found
from acos.options import Whole
from acos.seeds import stream
from acos.sensing import CountingSensor, Sketch, draw_sketch
from acos.stats.noise import noise_level
from acos.stats.projection import lengths, orthogonal_distances, unit_columns
from acos.stats.subspace import ROUNDING_ERROR, Scored, Subspace
from acos.stats.tyler import MIN_DEVIATION
from acos.stats.whitening import first_copies
from acos.typing import Floats

MAX_ENTRIES = 200_000_000  # a method holds about five copies of its sketch

Rows = Annotated[int, Whole(high="n1")]


class Fit(NamedTuple):
    basis: Floats
    converged: bool = True


def measure_sketch(sensor: CountingSensor, m: int | None, sketch: Sketch, seed: int) -> Floats:
    """Phi M, or M itself if there is no `m`."""
    n1, n2 = sensor.shape
    if (m or n1) * n2 > MAX_ENTRIES:
        raise InputError(
            f"{m or n1} x {n2} is past this method's limit of {MAX_ENTRIES:,} entries; "
            "choose a smaller m, or the default method, which streams any size"
        )
    Y = sensor.measure(draw_sketch(sketch, m, n1, stream(seed, "Phi")) if m else None, None)
    if np.isnan(Y).any():
        raise InputError(
            "this method has no rule for missing entries (NaN); "
            "use the default method, or method='sacos'"
        )
    return Y


def pca(X: Floats, rank: int) -> Floats:
    """The leading eigenvectors of X X^T."""
    return np.linalg.eigh(X @ X.T)[1][:, ::-1][:, :rank]


def gap_rank(values: Floats, size: int) -> int:
    """The i with the largest s_i / s_(i+1), among `size` singular values; the rest are zero."""
    padded = np.pad(values, (0, size - len(values)))
    spectrum = np.maximum(padded, MIN_DEVIATION * values[0])
    return int(np.argmax(spectrum[:-1] / spectrum[1:])) + 1 if size > 1 else 1


def score(basis: Floats, Y: Floats) -> Scored:
    """Distances from the span, against the noise that they show: the rule of SACOS."""
    distances, rounding = orthogonal_distances(basis, Y), ROUNDING_ERROR * lengths(Y)
    first = first_copies(Y) == np.arange(Y.shape[1])
    inside = np.count_nonzero(first & (distances.distance < rounding / 10))
    near = np.count_nonzero(first & (distances.distance < rounding * 10)) - inside
    # Even a few columns show that there is no noise, unless they are only the tail of the rest.
    noiseless = inside > 2 * basis.shape[1] + 10 * near
    return Subspace(basis, 0.0 if noiseless else noise_level(distances)).score(Y)


def locate_by_subspace(
    sensor: CountingSensor, fit: Callable[[Floats], Fit], m: int | None, sketch: Sketch, seed: int
) -> Found:
    """Let `fit` find a subspace in the sketch's unit columns, and report the columns off it."""
    Y = measure_sketch(sensor, m, sketch, seed)
    X = unit_columns(Y)
    X = X if (nonzero := X.any(axis=0)).all() else X[:, nonzero]
    if not X.size:
        basis, converged = X, True
    elif len(X) > X.shape[1]:  # work in the columns' span, with no array of rows x rows
        span, X = np.linalg.qr(X)
        basis, converged = fit(X)
        basis = span @ basis
    else:
        basis, converged = fit(X)
    sensor.begin_step2()
    scores, outside = score(basis, Y)
    rank = basis.shape[1]
    full = "The subspace fills the space measured, so nothing stands out: raise m or lower rank."
    return Found(
        outliers=np.flatnonzero(outside),
        scores=scores,
        rank=rank,
        basis=None if m else basis,
        converged=converged,
        notes=(full,) if rank == min(Y.shape) else (),
    )
