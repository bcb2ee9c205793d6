"""What the theorem of Li and Haupt (2015) asks for, and what suffices in practice."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np
from scipy.special import ndtr

from acos.errors import InputError, check_count
from acos.options import Count, Positive, Whole, checked

JL_CONSTANT = 0.25**2 / 4 - 0.25**3 / 6
"""f(1/4) for Gaussian operators, where f(e) = e^2 / 4 - e^3 / 6."""


@dataclass(frozen=True)
class Design:
    """Settings for ACOS, and the measurements that they take.

    Attributes
    ----------
    gamma, m, p, lam
        The options of ``acos.locate(M, "acos")``.
    measurements : int

    Examples
    --------
    >>> practice(n1=100, n2=1000, r=5, k=20).m
    10
    """

    gamma: float
    m: int
    p: int
    lam: float
    measurements: int


def incoherence(L: Any, rank: int | None = None) -> float:
    """The least mu with ``max_i |V^T e_i|^2 <= mu r / n_L``, where L = U S V^T has rank r.

    n_L counts the nonzero columns (Li and Haupt 2015).

    Parameters
    ----------
    L : n1 x n2 array
    rank : int, optional
        r; the numerical rank by default.

    Returns
    -------
    float
        From 1, if all columns weigh alike, to n_L / r.

    Examples
    --------
    >>> round(incoherence(np.ones((3, 8))), 6)
    1.0
    """
    L = np.asarray(L, dtype=float)
    if L.ndim != 2 or not np.isfinite(L).all() or not L.any():
        raise InputError("incoherence needs a nonzero matrix with finite entries")
    _, values, right = np.linalg.svd(L, full_matrices=False)
    if rank is None:
        rank = int(np.count_nonzero(values > values[0] * max(L.shape) * np.finfo(float).eps))
    check_count("rank", rank, high=len(values))
    return float(np.max(np.sum(right[:rank] ** 2, axis=0)) * L.any(axis=0).sum() / rank)


def outlier_limit(n2: int, r: int, mu: float) -> float:
    """The most outliers that the theorem covers: n2 / (3 (1 + 121 r mu)).

    Parameters
    ----------
    n2, r : int
        The number of columns, and the inliers' rank.
    mu : float
        Their `incoherence`.

    Returns
    -------
    float

    Examples
    --------
    >>> round(outlier_limit(n2=1_000_000, r=5, mu=1))
    550
    """
    return n2 / (3 * (1 + 121 * r * mu))


@checked
def theorem(n2: int, r: int, k: int, mu: Positive = 1.0, delta: Positive = 0.01) -> Design:
    """The least settings at which the theorem promises success with probability 1 - 3 delta.

    The promise also needs k <= `outlier_limit`. Nothing keeps gamma below 1 or m below n1.
    With f = `JL_CONSTANT` (Li and Haupt 2015): m = (5 (r + 1) + log k + log(2 / delta)) / f,
    p = (11 k + 2 k log(n2 / k) + log(2 / delta)) / f, and lam = 3 / (7 sqrt(k)).

    Parameters
    ----------
    n2, r, k : int
        The number of columns, the inliers' rank, and the most outliers.
    mu : float
        The inliers' `incoherence`.
    delta : float

    Returns
    -------
    Design

    Examples
    --------
    >>> theorem(n2=1000, r=5, k=20).gamma > 1
    True
    """
    _check_problem(n2, r, k)
    if mu < 1 or delta >= 1 / 3:
        raise InputError(f"mu={mu:g} must be at least 1, and delta={delta:g} below 1/3")
    inliers = n2 - k
    gamma = max(
        200 * math.log(6 / delta) / inliers,
        600 * (1 + 121 * r * mu) * math.log(6 / delta) / n2,
        10 * r * mu * math.log(6 * r / delta) / inliers,
    )
    m = math.ceil((5 * (r + 1) + math.log(k) + math.log(2 / delta)) / JL_CONSTANT)
    p = math.ceil((11 * k + 2 * k * math.log(n2 / k) + math.log(2 / delta)) / JL_CONSTANT)
    return Design(gamma, m, p, 3 / (7 * math.sqrt(k)), math.ceil(1.5 * gamma * m * n2 + p))


class Growth(NamedTuple):
    """The order of each step's measurements.

    Examples
    --------
    >>> order_of_growth(n2=1000, r=5, k=20)._fields
    ('step1', 'step2')
    """

    step1: float
    step2: float


def order_of_growth(n2: int, r: int, k: int, block: int = 1) -> Growth:
    """Of each step: (r + log k) r log r, and k + k / sqrt(B) log((n2 - k) / B) for blocks of B.

    log r is taken as log(1 + r), which grows alike and does not vanish at r = 1. The orders
    are those of Li and Haupt's talk.

    Parameters
    ----------
    n2, r, k, block : int
        The number of columns, the inliers' rank, the number of outliers, and B.

    Returns
    -------
    Growth
        Named `step1` and `step2`.

    Examples
    --------
    >>> round(order_of_growth(n2=1000, r=5, k=20).step2)
    158
    """
    step_two = k + k / math.sqrt(block) * math.log(max((n2 - k) / block, 1))
    return Growth((r + math.log(max(k, 1))) * r * math.log(1 + r), step_two)


def l1_measurements(n: int, k: int) -> float:
    """The p at which basis pursuit recovers k of n coefficients half of the time.

    The Donoho-Tanner curve: the least, over t >= 0, of
    k (1 + t^2) + 2 (n - k) ((1 + t^2) Q(t) - t pdf(t)), with Q the normal tail.

    Parameters
    ----------
    n, k : int
        The number of coefficients, and of those that are not zero.

    Returns
    -------
    float

    Examples
    --------
    >>> round(l1_measurements(n=1000, k=50))
    204
    """
    t = np.linspace(0, 8, 4001)
    tail = (1 + t * t) * ndtr(-t) - t * np.exp(-t * t / 2) / math.sqrt(2 * math.pi)
    return float(np.min(k * (1 + t * t) + 2 * (n - k) * tail))


@checked
def practice(n1: Count, n2: int, r: Annotated[int, Whole(high="n1")], k: int) -> Design:
    """Settings that suffice for noiseless Gaussian data: a rule fitted to this project's sweeps.

    With s = k / n2: m = 3 + r (1.3 + 5 s); (30 + 10 r)(1 + 5 s) columns in step 1; and p is 3.5
    square roots above `l1_measurements`.

    Parameters
    ----------
    n1, n2, r, k : int
        Rows, columns, the inliers' rank, and the most outliers.

    Returns
    -------
    Design

    Examples
    --------
    >>> practice(n1=100, n2=1000, r=5, k=20).measurements
    1020
    """
    _check_problem(n2, r, k)
    share = k / n2
    m = min(n1, r + 3 + math.ceil(r * (0.3 + 5 * share)))
    columns = min(n2, math.ceil((30 + 10 * r) * (1 + 5 * share)))
    middle = l1_measurements(n2, k)
    p = min(n2, math.ceil(middle + 3.5 * math.sqrt(middle)))
    lam = min(0.9, 1.5 * math.sqrt((r + 1) / columns))
    return Design(columns / n2, m, p, lam, m * columns + p)


def _check_problem(n2: int, r: int, k: int) -> None:
    check_count("n2", n2, low=2)
    check_count("k", k, high=n2 - 1)
    check_count("r", r, high=n2 - k)
