"""The adaptive method beside SACOS on a million columns: measurements, memory and time."""

import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from acos.experiments.bench.timing import Row, seconds
from acos.methods import Found, locate
from acos.synthetic import planted

N1, N2, RANK, OUTLIERS = 200, 1_000_000, 10, 100


def rows() -> Iterator[Row]:
    M, truth = planted(N1, N2, RANK, OUTLIERS)
    adaptive = partial(locate, M, "adaptive")
    sacos = partial(locate, M, "sacos", m=2 * RANK, sigma=0)
    (ours, our_megabytes), (theirs, their_megabytes) = _traced(adaptive), _traced(sacos)
    exact = all(each.converged and np.array_equal(each.outliers, truth) for each in (ours, theirs))
    job, peer = f"Adaptive, {N1} x {N2:,}, r = {RANK}, k = {OUTLIERS}", f"our SACOS, m = {2 * RANK}"
    note = "both exact" if exact else "WRONG OR UNVERIFIED"
    yield Row(f"{job}: measurements", ours.measurements, peer, theirs.measurements, "", note)
    yield Row(f"{job}: memory beyond the data", our_megabytes, peer, their_megabytes, "MB")
    yield Row(f"{job}: time", seconds(adaptive), peer, seconds(sacos))


def _traced(call: Callable[[], Found]) -> tuple[Found, float]:
    """The result, and the peak of memory in MB."""
    tracemalloc.start()
    try:
        return call(), tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()
