"""The masked, noisy, dictionary and group solvers beside their cvxpy forms, and RMC's two."""

import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from typing import Any
from unittest.mock import patch

import numpy as np

from acos.experiments.bench.timing import Row, seconds
from acos.solvers import Sparse, Split, TrivialSplitWarning, lasso, outlier_pursuit
from acos.solvers.lowrank import varpro
from acos.synthetic import planted, random_dictionary

import_module("cvxpy")  # before any timing

ACCURACY = 1e-6
M, N, P, N2, BLOCK = 30, 200, 300, 1000, 5


def rows() -> Iterator[Row]:
    masked, _ = planted(M, N, 3, 10, missing=0.3)
    yield _split_row("30% missing", masked, 0.4)
    noisy, _ = planted(M, N, 5, 10, sigma=1e-3)
    yield _split_row("noise", noisy, 0.4, noise=1e-3 * np.sqrt(M * N))
    D = random_dictionary(M, 15)
    mixed, _ = planted(M, N, 5, 10, dictionary=D, unit_columns=True)
    yield _split_row("dictionary", mixed, 1.5, dictionary=D)

    rng = np.random.default_rng(0)
    A, groups = rng.standard_normal((P, N2)) / np.sqrt(P), np.arange(N2) // BLOCK
    y = A @ (rng.standard_normal(N2) * np.isin(groups, rng.choice(N2 // BLOCK, 10, replace=False)))
    noisy_y = y + 0.01 * rng.standard_normal(P)
    yield _sparse_row("Group basis pursuit", A, y, 0.0, groups)
    yield _sparse_row("Group LASSO", A, noisy_y, 0.05, groups)
    yield _sparse_row("LASSO", A, noisy_y, 0.04, np.arange(N2))
    for rate in (0.05, 0.1, 0.2, 0.3):
        yield _rmc_row(rate)


def _rmc_row(rate: float) -> Row:
    """Cells from across RMC's phase diagrams, to a gap of 1e-4."""
    cells = [(2, 30, 0.55), (6, 80, 0.4), (14, 300, 0.3), (22, 50, 0.7), (35, 700, 0.45)]
    problems = [(planted(100, 1000, r, k, missing=1 - rate, seed=r)[0], lam) for r, k, lam in cells]
    iterations = []

    def solve() -> None:
        with warnings.catch_warnings(action="ignore", category=TrivialSplitWarning):
            splits = [outlier_pursuit(Y, lam, tol=1e-4) for Y, lam in problems]
        iterations.append(sum(split.iterations for split in splits))

    ours = seconds(solve)
    with patch.object(varpro, "pays", return_value=False):
        admm = seconds(solve)
    job = f"RMC at {rate:.0%}, 100 x 1000, {len(cells)} cells"
    note = f"{iterations[0]} iterations against {iterations[-1]}"
    return Row(job, ours, "our ADMM", admm, note=note)


def _split_row(name: str, Y: Any, lam: float, **options: Any) -> Row:
    def objective(split: Split) -> float:
        return np.linalg.norm(split.L, "nuc") + lam * np.linalg.norm(split.C, axis=0).sum()

    solve = partial(outlier_pursuit, Y, lam, **options)
    return _row(f"Outlier Pursuit with {name}, {M} x {N}", solve, objective)


def _sparse_row(name: str, A: Any, y: Any, weight: float, groups: Any) -> Row:
    def objective(result: Sparse) -> float:
        misfit = np.sum((A @ result.x - y) ** 2) / (2 * weight) if weight else 0.0
        return np.sqrt(np.bincount(groups, result.x**2)).sum() + misfit

    return _row(f"{name}, {P} x {N2}", partial(lasso, A, y, weight, groups=groups), objective)


def _row(job: str, solve: Callable[..., Any], objective: Callable[[Any], float]) -> Row:
    """cvxpy runs at the loosest tolerance that brings its objective within ACCURACY."""
    least = objective(solve(tol=1e-9))
    for tol in (1e-3, 1e-4, 1e-5, 1e-6):
        start = time.perf_counter()
        result = solve(solver="cvxpy", tol=tol)
        theirs = time.perf_counter() - start
        if abs(objective(result) / least - 1) <= ACCURACY:
            break
    error = abs(objective(solve(tol=ACCURACY)) / least - 1)
    note = f"OURS IS OFF BY {error:.0e}" * bool(error > ACCURACY)
    return Row(job, seconds(partial(solve, tol=ACCURACY)), "cvxpy", theirs, note=note)
