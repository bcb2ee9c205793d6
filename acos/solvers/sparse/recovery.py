"""The sparse solvers' interface: checks, scaling, and the choice of algorithm."""

import math
import warnings
from dataclasses import replace
from typing import Any, TypedDict, Unpack

import numpy as np
from scipy.linalg.blas import dnrm2

from acos.errors import InputError, check_number
from acos.options import Count, Positive, checked
from acos.solvers.common import ConvergenceWarning, Solver, as_floats, refuse_entries
from acos.solvers.sparse import bcd
from acos.solvers.sparse.active_set import lasso_active_set
from acos.solvers.sparse.dct import RandomDCT, lasso_dct
from acos.solvers.sparse.design import as_design
from acos.solvers.sparse.groups import number_groups, optimality_error
from acos.solvers.sparse.result import Path, Sparse
from acos.solvers.sparse.ssnal import lasso_ssnal
from acos.solvers.sparse.working_set import lasso_working_set
from acos.typing import Floats, Indices

RCOND = 1e-13
MIN_DESCENT_ENTRIES = 120_000
"""On a smaller A the active set is the faster."""


class Options(TypedDict, total=False):
    """The keywords of `lasso_path`."""

    groups: Any
    tol: float
    max_iter: int
    solver: Solver


def basis_pursuit(A: Any, y: Any, **options: Unpack[Options]) -> Sparse:
    """Find the solution of A x = y with the least l1 norm.

    Solves ::

        minimise |x|_1   subject to   A x = y

    Parameters
    ----------
    A : array_like of shape (p, n)
    y : array_like of shape (p,)
    **options
        `groups`, `tol`, `max_iter` and `solver`, as in `lasso_path`. With `groups` the objective
        is ``sum_g |x_g|_2``.

    Returns
    -------
    Sparse
        With `x`, `converged` and `iterations`.

    Warns
    -----
    ConvergenceWarning
        If A x = y has no solution, or `max_iter` is reached.

    References
    ----------
    Chen, Donoho and Saunders 1998, "Atomic decomposition by basis pursuit".

    Examples
    --------
    >>> basis_pursuit([[1, 0, 1], [0, 1, 1]], [2, 2]).x
    array([0., 0., 2.])
    """
    return lasso_path(A, y, [0.0], **options)[0]


def lasso(A: Any, y: Any, weight: float, **options: Unpack[Options]) -> Sparse:
    """Fit y by a few of A's columns.

    Solves ::

        minimise |A x - y|^2 / 2 + weight |x|_1

    Parameters
    ----------
    A : array_like of shape (p, n)
    y : array_like of shape (p,)
    weight : float
        At least 0; scikit-learn's `alpha` times p. From ``max |A^T y|`` upwards, x is zero.
    **options
        `groups`, `tol`, `max_iter` and `solver`, as in `lasso_path`.

    Returns
    -------
    Sparse
        With `x`, `converged` and `iterations`.

    References
    ----------
    Tibshirani 1996, "Regression shrinkage and selection via the lasso".

    Examples
    --------
    >>> lasso([[1, 0], [0, 1]], [3, 0.5], weight=1).x
    array([2., 0.])
    """
    return lasso_path(A, y, [weight], **options)[0]


@checked
def lasso_path(
    A: Any,
    y: Any,
    weights: Any,
    *,
    groups: Any = None,
    tol: Positive = 1e-7,
    max_iter: Count = 10_000,
    solver: Solver = "fast",
) -> list[Sparse]:
    """Solve the LASSO, or the group LASSO, at several weights, each starting from the last.

    For each w in `weights`, solves ::

        minimise |A x - y|^2 / 2 + w sum_g |x_g|_2

    Parameters
    ----------
    A : array_like of shape (p, n)
        Read in place if it is float64. Fortran order is the faster.
    y : array_like of shape (p,)
    weights : array_like
        In any order. A weight of 0 gives the limit of small weights, which is basis pursuit.
    groups : array_like of shape (n,), optional
        A label for each column. Without it each stands alone, and the penalty is ``|x|_1``.
    tol : float, default 1e-7
        The relative duality gap at which to stop.
    max_iter : int, default 10000
        The most passes over A, for the whole path.
    solver : {"fast", "cvxpy"}, default "fast"
        This project's solvers, or the same program stated plainly in cvxpy.

    Returns
    -------
    list of Sparse
        One for each weight, in the order given.

    Warns
    -----
    ConvergenceWarning
        For each weight whose solution is not certified.

    References
    ----------
    Yuan and Lin 2006, "Model selection and estimation in regression with grouped variables".

    Examples
    --------
    >>> path = lasso_path([[1, 0], [0, 1]], [3, 4], [5, 2.5], groups=["a", "a"])
    >>> [point.x.round(3).tolist() for point in path]
    [[0.0, 0.0], [1.5, 2.0]]
    """
    A = A if isinstance(A, RandomDCT) else as_floats("A", A, 2)
    y, weights = as_floats("y", y, 1), as_floats("weights", weights, 1)
    if len(y) != A.shape[0]:
        raise InputError(f"A has {A.shape[0]} rows but y has {len(y)} entries")
    for weight in weights:
        check_number("weight", weight, zero=True)
    groups = number_groups(groups, A.shape[1])
    y_scale = dnrm2(y)  # which cannot overflow
    if not math.isfinite(y_scale):
        refuse_entries("y", y, ~np.isfinite(y))
    if not y_scale:
        return [Sparse(np.zeros(A.shape[1]), True, 0) for _ in weights]
    y = y / y_scale
    if isinstance(A, RandomDCT) and solver == "fast" and weights.all():
        path = [lasso_dct(A, y, groups, w / y_scale, tol, max_iter) for w in weights]
        if all(point.converged for point in path):
            return [replace(point, x=point.x * y_scale) for point in path]
    A = np.asarray(A)
    Aty = y @ A
    A_scale = np.abs(Aty).max() or 1.0
    if not math.isfinite(A_scale):
        refuse_entries("A", A, ~np.isfinite(A))
    if solver == "cvxpy" or not 1e-6 < A_scale < 1e6:
        A, Aty = A / A_scale, Aty / A_scale
    else:
        A_scale = 1.0  # the fast solvers need no scaled copy

    order = np.argsort(-weights)
    falling = weights[order] / y_scale / A_scale
    if solver == "cvxpy":
        from acos.solvers.sparse.reference import sparse_cvxpy

        path = [sparse_cvxpy(A, y, w, groups, tol, max_iter) for w in falling]
    else:
        path = _solve(A, y, Aty, falling, groups, float(tol), int(max_iter))
    for w, point in zip(falling, path, strict=True):
        if not point.converged:
            message = f"sparse recovery did not converge in {point.iterations} iterations"
            if not w and np.linalg.norm(A @ np.linalg.lstsq(A, y, RCOND)[0] - y) > tol:
                message = "A x = y has no solution; `lasso` allows a misfit"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        point.x[:] *= y_scale / A_scale
    return [path[i] for i in np.argsort(order)]


def _solve(
    A: Floats,
    y: Floats,
    Aty: Floats,
    weights: Floats,
    groups: Indices | None,
    tol: float,
    max_iter: int,
) -> list[Sparse]:
    """Try descent, which is fastest while the support is well conditioned, then exact solves."""

    def certify(A: Floats, y: Floats, weights: Floats, path: Path) -> list[Sparse]:
        return [
            Sparse(x, optimality_error(A.T, y, groups, w, x, z) <= tol, int(passes))
            for w, x, z, passes in zip(weights, *path, strict=True)
        ]

    def solve_exactly(A: Floats, y: Floats, Aty: Floats, weights: Floats) -> list[Sparse]:
        if groups is None:
            return certify(
                A, y, weights, lasso_active_set(as_design(A), y, Aty, weights, tol, max_iter)
            )
        return certify(A, y, weights, lasso_ssnal(A.T, y, groups, weights, tol, max_iter))

    descend = weights[-1] > 0 and (groups is not None or A.size >= MIN_DESCENT_ENTRIES)
    if descend and groups is None and len(weights) == 1:
        attempt = lasso_working_set(as_design(A), y, Aty, weights[0], tol, max_iter)
        if attempt.converged:
            return [attempt]
    elif descend and tol >= bcd.MIN_TOL:
        atoms, passes = np.require(A.T, requirements=["C", "W"]), min(max_iter, bcd.MAX_PASSES)
        path = certify(A, y, weights, bcd.lasso_bcd(atoms, y, groups, weights, tol, passes))
        if all(point.converged for point in path):
            return path
    path = solve_exactly(A, y, Aty, weights)
    if weights[-1] == 0 and not path[-1].converged:
        # Dependent or badly scaled rows: orthonormal ones state the same constraint.
        U, sigma, Vt = np.linalg.svd(A.T, full_matrices=False)
        rank = np.count_nonzero(sigma > RCOND * sigma[0])
        b = Vt[:rank] @ y
        if np.linalg.norm(y - b @ Vt[:rank]) <= tol:
            b /= sigma[:rank]
            rows, unit = U[:, :rank].T, b / np.linalg.norm(b)
            path[-1] = solve_exactly(rows, unit, unit @ rows, weights[-1:])[0]
            path[-1].x[:] *= np.linalg.norm(b)
    return path
