"""The runner: against a plain loop over the peers, against its own trials, and on two workers."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr
from io import StringIO
from typing import Any
from unittest.mock import patch

import numpy as np
from distributed import LocalCluster
from joblib import Parallel, delayed, parallel_config

from acos.experiments.bench.peers import lars_solution, pyproximal_split
from acos.experiments.bench.timing import Row
from acos.experiments.execution import clusters, dask_backend, dispatch
from acos.experiments.execution.runner import complete
from acos.experiments.studies import load_study, sweep, trial
from acos.experiments.studies.base import Row as Cell
from acos.experiments.studies.metrics import separated
from acos.methods import Found, locate
from acos.synthetic import planted

SMALL = ("size.points=6", "trials=1")
LARGE = ("size.points=10", "trials=3")
HERE = ("n_jobs=1", "timeout=null")
PEER_ITERATIONS = 50


def rows() -> Iterator[Row]:
    """Workers are kept from one sweep to the next, so that neither side pays for starting them."""
    with (
        patch.object(dispatch, "new_run", lambda: "bench"),
        patch.object(clusters, "end_run"),
        patch.object(dask_backend.DaskBackend, "end_run"),
    ):
        yield from _rows()


def _rows() -> Iterator[Row]:
    _sweep("size=smoke", *HERE)
    _sweep(*SMALL, "n_jobs=2")  # start both workers, as the plain loop does
    ours, our_rate = _sweep(*SMALL, "n_jobs=2")
    cells = load_study("phase_acos", SMALL).cells
    with parallel_config("loky", n_jobs=2, inner_max_num_threads=1):
        Parallel()(delayed(_plain_trial)(cell, 0) for cell in cells[:8])
        start = time.perf_counter()
        successes = Parallel()(delayed(_plain_trial)(cell, i) for i, cell in enumerate(cells))
        theirs = time.perf_counter() - start
    note = f"two workers each; success {our_rate:.2f} against {np.mean(successes):.2f}"
    job = f"phase_acos sweep, {len(cells):,} trials"
    yield Row(job, ours, "joblib over the two peers", theirs, note=note)

    # Each is the faster of two runs: on a shared machine one alone varies by a tenth.
    two = min(_sweep(*LARGE, "n_jobs=2")[0] for _ in range(2))
    one = min(_sweep(*LARGE, "n_jobs=1")[0] for _ in range(2))
    here, inside = min(_sweep_with_stopwatch(*LARGE, *HERE) for _ in range(2))
    note = f"overhead {here / inside - 1:.1%}"
    yield Row("Runner, one process", here, "making data, and the methods", inside, note=note)
    yield Row("Runner, one supervised worker", one, "one process", here)
    yield Row("Runner, two workers", two, "one worker", one)
    with LocalCluster(
        n_workers=2, threads_per_worker=1, dashboard_address="127.0.0.1:0"
    ) as cluster:
        dask = ("cluster=dask", f"cluster.address={cluster.scheduler_address}")
        _sweep(*SMALL, *dask)
        on_dask = min(_sweep(*LARGE, *dask)[0] for _ in range(2))
    yield Row("Runner, two Dask workers", on_dask, "two local workers", two)


def _sweep(*overrides: str) -> tuple[float, float]:
    """The seconds from a config to a saved table, and the share of trials that succeeded."""
    with tempfile.TemporaryDirectory() as folder, redirect_stderr(StringIO()):
        start = time.perf_counter()
        table, _ = complete(load_study("phase_acos", [*overrides, f"out={folder}"]))
        return time.perf_counter() - start, table["separated"].mean()


def _sweep_with_stopwatch(*overrides: str) -> tuple[float, float]:
    """The seconds of a sweep in this process, and those spent in making data and in `locate`."""
    inside = 0.0

    def watched(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            nonlocal inside
            start = time.perf_counter()
            result = function(*args, **kwargs)
            inside += time.perf_counter() - start
            return result

        return call

    with (
        patch.object(sweep, "make_problem", watched(trial.make_problem)),
        patch.object(trial, "locate", watched(locate)),
    ):
        return _sweep(*overrides)[0], inside


def _plain_trial(cell: Cell, seed: int) -> bool:
    """ACOS as one would write it on the peers."""
    n1, n2, m, p = cell["n1"], cell["n2"], cell["m"], cell["p"]
    M, truth = planted(n1, n2, cell["r"], cell["k"], seed=seed)
    rng = np.random.default_rng([seed, 1])
    Phi = rng.standard_normal((m, n1))
    L = pyproximal_split(Phi @ M[:, rng.random(n2) < cell["gamma"]], cell["lam"], PEER_ITERATIONS)
    left, values, _ = np.linalg.svd(L, full_matrices=False)
    outside = left[:, values < 1e-5 * values[0]]
    if not outside.size:
        return False
    A = rng.standard_normal((p, n2))
    y = A @ (outside @ rng.standard_normal(outside.shape[1]) @ Phi @ M)
    return separated(Found(outliers=truth[:0], scores=np.abs(lars_solution(A, y))), truth)
