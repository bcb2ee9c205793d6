"""Clear most points of a large matrix by the two distances that one projection gives."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from acos.methods.auto.model import Model
from acos.methods.auto.sample import MAX_POINTS
from acos.methods.auto.views import subspace_distances
from acos.seeds import stream
from acos.sensing import CountingSensor
from acos.sensing.stored import ArraySensor
from acos.stats.projection import squared_lengths
from acos.typing import Floats

MAX_CLEARED = 3.0  # the score up to which the screen's word is taken
PROBES, MAX_PROBE_SCORE = 64, 4.5
MIN_SPARSE_FEATURES = 1000  # with fewer, blocks are made dense and every view is taken
MIN_COMPILED_ENTRIES = 2**26  # from which a compiled loop and a progress bar are worth importing
MAX_COMPILED_RANK = 24  # above it, BLAS is faster
WIDTH = 4096
TILE_ENTRIES = 2**16

Sums = Callable[[ArraySensor, slice], tuple[Floats, Floats]]


class Screen(NamedTuple):
    """Scores the columns in a slice of up to `width`, on any thread."""

    score: Callable[[ArraySensor, slice], Floats]
    width: int


def choose_screen(model: Model, sensor: CountingSensor) -> Screen | None:
    """None unless the matrix is stored and long, and either one flat cloud or sparse."""
    storage, (n1, n2) = sensor.storage, sensor.shape
    if storage is None or n2 <= MAX_POINTS:
        return None
    sparse = storage.sparse and n1 >= MIN_SPARSE_FEATURES
    if not (sparse or _is_one_cloud(model)):
        return None
    scaling, factors = model.views.linear.scaling, model.views.linear.fit.typical.model
    with np.errstate(all="ignore"):
        centre = scaling.centre + scaling.unit * factors.mean
        weights = 1 / (scaling.unit * factors.noise)
        directions = np.ascontiguousarray(factors.axes.T * weights)
        offsets = (directions @ centre)[:, None]
    large = math.prod(sensor.shape) >= MIN_COMPILED_ENTRIES
    if large and not sparse:
        from acos.methods.auto import kernel

    def from_sparse(source: ArraySensor, span: slice) -> tuple[Floats, Floats]:
        block, origin = source.matrix[:, span].astype(float), -centre * weights
        products = directions @ block
        block.data *= weights[block.indices]
        block.data *= block.data + 2 * origin[block.indices]
        return products, np.asarray(block.sum(axis=0)).ravel() + origin @ origin

    def from_dense(source: ArraySensor, span: slice) -> tuple[Floats, Floats]:
        block = _read_only(source.read(span))
        products, lengths = np.empty((len(directions), block.shape[1])), np.empty(block.shape[1])
        step = max(64, TILE_ENTRIES // n1)
        for start in range(0, len(lengths), step):
            tile, part = block[:, start : start + step], slice(start, start + step)
            if large and tile.flags.f_contiguous:
                lengths[part] = kernel.measure_rows(tile.T, centre, weights)
            else:
                A = tile - centre[:, None]
                A *= weights[:, None]
                lengths[part] = squared_lengths(A)
            products[:, part] = directions @ tile
        return products, lengths

    def from_rows(source: ArraySensor, span: slice) -> tuple[Floats, Floats]:
        M = _read_only(source.matrix)
        return kernel.project_and_measure(M, span.start, span.stop, centre, weights, directions)

    def screen(sums: Sums, width: int) -> Screen:
        @np.errstate(all="ignore")
        def score(source: ArraySensor, span: slice) -> Floats:
            products, lengths = sums(source, span)
            distances = subspace_distances(factors.squares(products - offsets, lengths))
            scores = model.combine(*distances)
            return np.where(np.isfinite(lengths) & (scores <= MAX_CLEARED), scores, np.nan)

        return Screen(score, width)

    if sparse:
        return screen(from_sparse, WIDTH)
    if large and storage.row_major_floats and len(directions) <= MAX_COMPILED_RANK:
        return screen(from_rows, WIDTH)
    return screen(from_dense, storage.block_width)


def _is_one_cloud(model: Model) -> bool:
    """Whether there is a noise floor, and no void within the subspace, as between clusters.

    The screen takes the points for Gaussian, so draws from that Gaussian must pass every view.
    """
    scaling, fit = model.views.linear.scaling, model.views.linear.fit
    if not fit.has_noise_floor:
        return False
    factors, rng = fit.typical.model, stream(0, "probes")
    T = rng.standard_normal((len(factors.eigenvalues), PROBES))
    A = (factors.axes * np.sqrt(factors.eigenvalues.clip(0))) @ T
    return not np.any(model.score(scaling.restore(factors.restore(A))) > MAX_PROBE_SCORE)


def _read_only(array: Any) -> Floats:
    """So that one compiled version of a kernel serves arrays that can be written, and others."""
    view = np.asarray(array).view()
    view.flags.writeable = False
    return view
