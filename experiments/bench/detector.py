"""The default detector: beside a randomized SVD and an isolation forest, in memory and on disk."""

import subprocess
import sys
import tracemalloc
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import sparse
from skimage import data
from skimage.util import view_as_windows
from sklearn.ensemble import IsolationForest
from sklearn.utils.extmath import randomized_svd

from acos.experiments.bench.timing import Row, seconds
from acos.methods import locate
from acos.readers import open_data
from acos.synthetic import planted
from acos.typing import Floats

RANK = 10
FOREST_SCRIPT = (
    "import sys, pandas, sklearn.ensemble as e;"
    "e.IsolationForest().fit_predict(pandas.read_csv(sys.argv[1]))"
)


def rows() -> Iterator[Row]:
    yield from _low_rank()
    yield _real(data.camera(), 14, 5)
    yield _real(data.coins(), 6, 1)
    yield _real(data.camera(), 3, 1)
    yield _sparse()
    with TemporaryDirectory() as folder:
        yield _start_up(Path(folder))


def _low_rank() -> Iterator[Row]:
    M, outliers = planted(1000, 200_000, RANK, 100)
    rng = np.random.default_rng(1)
    w = rng.standard_normal(len(M))
    one_pass = f"one w @ M takes {1000 * seconds(lambda: w @ M, 0):.0f} ms"
    for kind in ("exact", "noisy"):
        if kind == "noisy":
            for row in M:
                row += 0.1 * rng.standard_normal(len(row), np.float32)
        assert np.array_equal(locate(M).outliers, outliers)
        ours, peer = seconds(lambda: locate(M)), seconds(lambda: _svd_residuals(M), 0)
        job = f"Detect, 1000 x 200,000, rank {RANK}, {kind}"
        yield Row(job, ours, "randomized_svd, told the rank", peer, note=one_pass)

    X = np.ascontiguousarray(M.T)
    job = "Detect, the same with the points in rows"
    svd = seconds(lambda: _svd_residuals(X.T), 0)
    yield Row(job, seconds(lambda: locate(X.T)), "randomized_svd, told the rank", svd)

    tenth = np.ascontiguousarray(M[:, :20_000])
    ten_times = 10 * seconds(lambda: locate(tenth))
    yield Row("Detect, ten times the points", ours, "ten runs on a tenth", ten_times)
    with TemporaryDirectory() as folder:
        np.save(path := Path(folder, "M.npy"), M)
        tracemalloc.start()
        with open_data(path, points="columns") as stored:
            locate(stored.matrix)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    yield Row("Detect, memory for an .npy file", peak / 1e6, "the file", M.nbytes / 1e6, "MB")


def _svd_residuals(M: Floats) -> Floats:
    """The squared residuals by Pythagoras, which is the fastest way to them."""
    basis = randomized_svd(M, RANK, n_iter=1, random_state=0)[0]
    return np.einsum("ij,ij->j", M, M) - np.sum((basis.T @ M) ** 2, axis=0)


def _real(image: Floats, side: int, step: int) -> Row:
    """Patches of a photograph, which are the large real data that install with the project."""
    X = view_as_windows(image, side, step).reshape(-1, side * side).astype(float)
    ours = seconds(lambda: locate(X.T))
    peer = seconds(lambda: IsolationForest().fit(X).score_samples(X))
    return Row(f"Detect, {len(X):,} image patches of {X.shape[1]} pixels", ours, "IForest", peer)


def _sparse() -> Row:
    X = sparse.random_array((100_000, 5000), density=0.002, rng=0, format="csr")
    ours = seconds(lambda: locate(X.T), 0)
    peer = seconds(lambda: IsolationForest().fit(X).score_samples(X), 0)
    return Row("Detect, 100,000 sparse points of 5,000 features", ours, "IForest", peer)


def _start_up(folder: Path) -> Row:
    np.savetxt(path := folder / "small.csv", planted(10, 200, 2, 3)[0].T, delimiter=",")

    def process(*words: str) -> float:
        command = [sys.executable, *words, str(path)]
        return seconds(lambda: subprocess.run(command, check=True, capture_output=True), 1.5)

    ours, peer = process("-m", "acos.experiments", "detect"), process("-c", FOREST_SCRIPT)
    return Row("acos detect on a small CSV, with start-up", ours, "pandas and IForest", peer)
