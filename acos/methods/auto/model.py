"""The fitted model: distances, each made a p-value by its own tail, of which the least counts."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from acos.errors import InputError
from acos.methods.auto.explanation import Explanation, explain
from acos.methods.auto.sample import Sample, fingerprints, look_up
from acos.methods.auto.space import Space
from acos.methods.auto.threads import map_blocks, serial_blas
from acos.methods.auto.views import Distances, Views, fit_views
from acos.stats.tails import MAX_EXPECTED, TAIL_SHARE, Tail, fit_tail, is_light
from acos.typing import Flags, Floats

MAX_INDEX = 30, 10  # of the tails of `local` and `tangent`: at a cloud's edge, density falls fast
EDGE = 0.99  # the share of the points within a cloud's edge
MAX_HEAVY_INDEX = 5  # of a Pareto tail that puts points far beyond that edge by itself
WEIGHTS = 0.5, 0.5, 0.2, 1, 0.7, 0.7, 0.5  # by which each view's p-value is divided
MAX_SPACING = 4  # times that at the edge: such tails seldom reach farther, and gross errors do
GAUSSIAN_SCALE = 0.3  # over sqrt(d): about the tail scale of the log length of d Gaussians
MAX_DIMENSIONS = 16  # but for the orthogonal one, no distance is trusted to concentrate further
MAX_SIGMA_ERROR = 2  # the factor by which the noise may exceed what the user says
BLOCK_ENTRIES, MIN_BLOCK = 2**16, 256  # scored at a time, so that the work stays in the cache


class OutlierMap(NamedTuple):
    """The diagnostic plot of ROBPCA (Hubert, Rousseeuw and Vanden Branden 2005)."""

    score_distance: Floats
    orthogonal_distance: Floats
    score_cutoff: float
    orthogonal_cutoff: float


@dataclass(frozen=True)
class Model:
    """What the default method learns. Its methods take points in columns, with NaN for missing."""

    keys: np.ndarray
    """Fingerprints of the sampled points, which are scored as if they had been left out."""
    views: Views
    tails: tuple[Tail, ...]
    """In the order of `Distances`."""
    tests: float
    """The number of independent tests that the correlated views amount to."""
    edge: float = np.inf
    """The Mahalanobis distance past which the points thin out by a power law, if they do."""

    @property
    def rank(self) -> int:
        return self.views.linear.fit.rank

    @property
    def low_rank(self) -> bool:
        return self.views.linear.fit.low_rank

    @cached_property
    @serial_blas()
    def basis(self) -> Floats:
        """Orthonormal, of the subspace through the mean, in the data's units."""
        scaling, model = self.views.linear.scaling, self.views.linear.fit.typical.model
        units = scaling.varies * scaling.unit
        units = units / (units.max() or 1) * model.noise
        return np.linalg.qr(units[:, None] * model.axes[:, : self.rank])[0]

    def score(self, M: Floats) -> Floats:
        """-log10 of each point's p-value; NaN if it has too few entries."""
        return self.combine(*_within(self.edge, _distances(self.views, self.keys, M)))

    def combine(self, *distances: Floats) -> Floats:
        """The score from the first few views, or all: p = 1 - (1 - least p)^tests (Sidak 1967)."""
        surprisal = _surprisal(self.tails, distances)
        least = np.exp(-surprisal.clip(1e-12, 40))
        correction = np.log(-np.expm1(self.tests * np.log1p(-least)) / least)
        return np.maximum(surprisal - correction, 0) / np.log(10)

    def outlier_map(self, M: Floats, threshold: float) -> OutlierMap:
        """Each point's two distances, and those at which either alone reaches `threshold`."""
        orthogonal, score, *_ = _distances(self.views, self.keys, M)
        surprisal = threshold * np.log(10) + np.log(self.tests / WEIGHTS[0])
        cutoffs = [tail.distance(surprisal) for tail in self.tails[:2]]
        return OutlierMap(score, orthogonal, cutoffs[1], cutoffs[0])

    @serial_blas()
    def explain(self, M: Floats) -> Explanation:
        """Which entries of each point are at fault, and what its others lead one to expect."""
        return explain(self.views.spaces, M, look_up(self.keys, fingerprints(M)))


class Fitted(NamedTuple):
    model: Model
    scores: Floats
    """Of the points that were drawn."""


@serial_blas()
def fit_sample(
    sample: Sample, n2: int, rank: int | None, sigma: float | None, rng: np.random.Generator
) -> Fitted:
    """Fit the views to a sample of `n2` points, and then their tails."""
    M = sample.points
    if rank is not None and rank >= min(M.shape):
        raise InputError(f"rank={rank} is not below {min(M.shape)}, the features or the points")
    views = fit_views(sample, n2, rank, sigma, rng)
    if sigma is not None:
        _check_sigma(views, M, sigma)
    distances = _distances(views, sample.keys, M)
    known = ~np.isnan(distances.orthogonal)
    if np.count_nonzero(known) < 2:
        raise InputError("at least 2 points must have more entries than the rank")
    tails = _fit_tails(views, distances, sample.weights, known)
    radial = tails[Distances._fields.index("mahalanobis")]
    is_heavy = radial.power == 0 and 1 / radial.scale < MAX_HEAVY_INDEX
    is_heavy &= not views.linear.fit.has_noise_floor
    edge = float(np.quantile(distances.mahalanobis[known], EDGE) or np.inf) if is_heavy else np.inf
    distances = _within(edge, distances)
    least = np.exp(-_surprisal(tails, distances))[known]
    decile = np.quantile(least[least >= min(MAX_EXPECTED / len(least), least.max())], TAIL_SHARE)
    tests = np.log1p(-TAIL_SHARE) / np.log1p(-np.clip(decile, TAIL_SHARE / len(tails), TAIL_SHARE))
    model = Model(sample.keys, views, tails, float(tests), edge)
    return Fitted(model, np.append(model.combine(*distances), np.nan)[sample.places])


@np.errstate(over="ignore")
def _check_sigma(views: Views, M: Floats, sigma: float) -> None:
    scaling, model = views.linear.scaling, views.linear.fit.typical.model
    noise = np.sqrt(model.precision) * model.noise / np.sqrt(1 + len(M) / model.count)
    allowed = np.hypot(np.maximum(model.floor, 1e-3), scaling.resolution)
    if scaling.varies.any() and np.median((noise / allowed)[scaling.varies]) > MAX_SIGMA_ERROR:
        measured = np.median((noise * scaling.unit)[scaling.varies])
        raise InputError(
            f"sigma={sigma:g}, but the typical points lie about {measured:.2g} an entry from their "
            "subspace; leave sigma out"
        )


def _fit_tails(
    views: Views, distances: Distances, weights: Floats, known: Flags
) -> tuple[Tail, ...]:
    """Pareto tails, unless there is reason to think that one is lighter."""
    linear, last = views.spaces[0], views.spaces[-1]
    has_noise_floor = linear.fit.has_noise_floor
    dimensions = max(1, int(linear.scaling.varies.sum()))
    usual = GAUSSIAN_SCALE / np.sqrt(min(dimensions, MAX_DIMENSIONS))

    def fit(values: Floats, space: Space, power: float, min_scale: float = usual) -> Tail:
        typical = space.fit.typical.inside[:-1][known]
        typical |= ~typical.any()
        return fit_tail(values[known], weights[known], typical, min_scale, power)

    mahalanobis = fit(distances.mahalanobis, last, 1)
    if not is_light(distances.mahalanobis[known], mahalanobis):
        mahalanobis = fit(distances.mahalanobis, last, 0)

    def among_neighbours(values: Floats, max_index: int) -> Tail:
        # In d dimensions a ratio of spacings is the d-th root of a ratio of densities.
        tail = fit(values, last, 0 if has_noise_floor else 1, max(usual, 1 / dimensions))
        return replace(tail, count=min(tail.count, max_index))

    return (
        # Over a noise floor the squared orthogonal distance is a chi-square, or a mixture of them.
        fit(
            distances.orthogonal,
            linear,
            2 if has_noise_floor else 0,
            GAUSSIAN_SCALE / np.sqrt(dimensions),
        ),
        fit(distances.score, linear, 0),
        fit(distances.cell, linear, 0),
        mahalanobis,
        fit(distances.knn, linear, 0),
        *map(among_neighbours, (distances.local, distances.tangent), MAX_INDEX),
    )


def _distances(views: Views, keys: np.ndarray, M: Floats) -> Distances:
    def measure(span: slice) -> Distances:
        block = np.ascontiguousarray(M[:, span])
        return views.distances(block, look_up(keys, fingerprints(block)))

    step = max(BLOCK_ENTRIES // len(M), min(MIN_BLOCK, 2**22 // len(M)), 1)
    spans = [slice(start, start + step) for start in range(0, max(M.shape[1], 1), step)]
    return Distances(*np.hstack(map_blocks(measure, spans)))


def _within(edge: float, distances: Distances) -> Distances:
    """In a Pareto tail the spacing grows with the radius, so that much isolation is usual."""
    spacing = np.clip(distances.mahalanobis / edge, 1, MAX_SPACING)
    tangent = np.maximum(distances.tangent / spacing, 1)
    return distances._replace(local=distances.local / spacing, tangent=tangent)


def _surprisal(tails: tuple[Tail, ...], distances: tuple[Floats, ...]) -> Floats:
    views = zip(tails, distances, WEIGHTS, strict=False)
    return np.max([tail.surprisal(d) + np.log(weight) for tail, d, weight in views], axis=0)
