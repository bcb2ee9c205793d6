"""A benchmark's row, and how a call is timed."""

import time
from collections.abc import Callable
from typing import NamedTuple


class Row(NamedTuple):
    """One job done by this project and by a peer, in one run."""

    job: str
    ours: float
    peer_name: str
    peer: float
    unit: str = "s"
    note: str = ""


def seconds(call: Callable[[], object], patience: float = 0.5) -> float:
    """The fastest of the calls that fit in `patience` seconds, and of two at least."""
    times: list[float] = []
    while len(times) < 2 or sum(times) < patience:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)
