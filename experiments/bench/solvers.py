"""The three convex programs beside their peers, all within 1e-6 of the least objective."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np

from acos.experiments.bench.peers import (
    LASSOS,
    lars_solution,
    lasso_solution,
    pyproximal_split,
    split_objective,
)
from acos.experiments.bench.timing import Row, seconds
from acos.solvers import basis_pursuit, lasso, outlier_pursuit
from acos.synthetic import planted
from acos.typing import Floats

ACCURACY = 1e-6
SPLITS = [  # n1, n2, r, k, lam
    (10, 200, 2, 5, 0.4),
    (30, 200, 5, 10, 0.4),
    (30, 200, 25, 15, 0.5),
    (100, 1000, 5, 50, 0.3),
    (200, 5000, 10, 100, 0.2),
]
RECOVERIES = [
    (60, 250, 8),
    (500, 6000, 50),
    (100, 1000, 10),
    (300, 1000, 50),
    (300, 1000, 85),
    (100, 1000, 40),
    (300, 1000, 120),
]
FITS = [  # p, n, nonzeros, the weight over the least that gives zero, neighbours' correlation
    (250, 700, 40, 0.06, 0.0),
    (800, 9000, 150, 0.04, 0.4),
    (1500, 1500, 400, 0.03, 0.0),
    (5000, 1200, 60, 0.05, 0.5),
    # The solver was designed on those below, and not on those above.
    (600, 1200, 200, 0.1, 0.0),
    (600, 1200, 200, 0.02, 0.0),
    (1000, 20_000, 100, 0.1, 0.0),
    (100, 1000, 10, 0.05, 0.0),
    (300, 5000, 60, 0.03, 0.6),
    (2000, 4000, 300, 0.05, 0.3),
    (3000, 500, 100, 0.01, 0.9),
]


def rows() -> Iterator[Row]:
    for fit in FITS:
        yield _lasso_row(*fit)
    for size in RECOVERIES:
        yield _recovery_row(*size)
    for shape in SPLITS:
        yield _split_row(*shape)


def _split_row(n1: int, n2: int, r: int, k: int, lam: float) -> Row:
    Y, _ = planted(n1, n2, r, k)
    goal = (1 + ACCURACY) * split_objective(Y, outlier_pursuit(Y, lam, tol=1e-10).L, lam)
    # The peer has no stopping rule, so it is told its best step and the iterations that it needs.
    iterations, step = 2000, 1.0
    for candidate in (1.0, 0.5, 2.0, 0.25, 0.1):
        needed = _iterations_to(goal, Y, lam, candidate, iterations)
        iterations, step = min((iterations, step), (needed, candidate))
    excess = split_objective(Y, outlier_pursuit(Y, lam).L, lam) > goal
    return Row(
        f"Outlier Pursuit, {n1} x {n2}, r={r}, k={k}",
        seconds(lambda: outlier_pursuit(Y, lam)),
        "PyProximal ADMM",
        seconds(lambda: pyproximal_split(Y, lam, iterations, step)),
        note=f"peer told to stop at {iterations} iterations" + "; OURS IS INACCURATE" * excess,
    )


def _iterations_to(goal: float, Y: Floats, lam: float, step: float, limit: int) -> int:
    objectives = []

    def watch(L: Floats) -> None:
        objectives.append(split_objective(Y, L.reshape(Y.shape), lam))
        if objectives[-1] <= goal:
            raise StopIteration

    with suppress(StopIteration):
        pyproximal_split(Y, lam, limit + 1, step, watch)
    return len(objectives)


def _recovery_row(p: int, n: int, k: int) -> Row:
    rng = np.random.default_rng(0)
    A, x = rng.standard_normal((p, n)) / np.sqrt(p), np.zeros(n)
    x[rng.choice(n, k, replace=False)] = rng.standard_normal(k)
    y = A @ x
    ours, theirs = basis_pursuit(A, y).x, lars_solution(A, y)
    difference = abs(np.abs(ours).sum() / np.abs(theirs).sum() - 1)
    side = "recovers" if np.allclose(ours, x) else "past the phase boundary"
    return Row(
        f"Basis pursuit, {p} x {n}, k={k}",
        seconds(lambda: basis_pursuit(A, y)),
        "scikit-learn lars_path",
        seconds(lambda: lars_solution(A, y)),
        note=side + f"; OBJECTIVES DIFFER BY {difference:.0e}" * bool(difference > ACCURACY),
    )


def _lasso_row(p: int, n: int, k: int, share: float, rho: float) -> Row:
    rng = np.random.default_rng(0)
    atoms, x = rng.standard_normal((n, p)), np.zeros(n)
    for j in range(1, n):
        atoms[j] = rho * atoms[j - 1] + np.sqrt(1 - rho**2) * atoms[j]
    A = atoms.T  # in Fortran order, which every solver reads in place
    x[rng.choice(n, k, replace=False)] = rng.standard_normal(k)
    y = A @ x + 0.1 * rng.standard_normal(p)
    weight = share * np.abs(y @ A).max()

    def objective(x: Floats) -> float:
        return np.sum((A @ x - y) ** 2) / 2 + weight * np.abs(x).sum()

    best = lasso(A, y, weight, tol=1e-10).x
    goal, times = (1 + ACCURACY) * objective(best), {}
    for peer in LASSOS:  # each is told the loosest tolerance that gets there
        calls = (partial(lasso_solution, peer, A, y, weight, 10**-e) for e in np.arange(2, 9, 0.5))
        if call := next((call for call in calls if objective(call()) <= goal), None):
            times[peer] = seconds(call, 0.1)
    fastest, ours = min(times, key=times.__getitem__), partial(lasso, A, y, weight, tol=ACCURACY)
    return Row(
        f"LASSO, {p} x {n}, {np.count_nonzero(best)} nonzeros" + f", correlation {rho}" * (rho > 0),
        seconds(ours, 0.2),
        fastest,
        times[fastest],
        note="OURS IS INACCURATE" * bool(objective(ours().x) > goal),
    )
