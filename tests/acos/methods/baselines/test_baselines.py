import numpy as np
import pytest
from scipy.linalg import subspace_angles
from scipy.spatial.distance import cdist

import acos
from acos.synthetic import composed, haystack, planted

NEED_RANK = ["fms", "ransac", "spca"]
SUBSPACE = [*NEED_RANK, "tyler", "cop"]
ALL = [*SUBSPACE, "rx"]


def run(M, method, r, **options):
    return acos.locate(M, method, **({"rank": r} if method in NEED_RANK else {}), **options)


def angle(found, problem):
    assert found.basis.shape == problem.basis.shape
    return subspace_angles(found.basis, problem.basis).max()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("method", "options", "shape"),
    [
        ("fms", {"rank": 5, "power": 1}, (100, 400, 5, 200)),
        ("fms", {"rank": 1, "power": 1}, (20, 2000, 1, 1800)),  # any share of outliers, at rank 1
        ("tyler", {}, (10, 220, 5, 100)),  # a share of inliers just over r / n1
        ("tyler", {}, (50, 120, 5, 100)),
        ("cop", {"rank": 5, "columns": 30}, (200, 10_100, 5, 10_000)),  # the authors' example
        ("cop", {"columns": 30}, (200, 10_100, 5, 10_000)),
        ("ransac", {"rank": 15}, (30, 500, 15, 240)),  # a share just over r / n1
        ("ransac", {"rank": 3, "columns": 3}, (30, 500, 3, 300)),
    ],
)
def test_recovers_the_subspace_where_its_paper_says(method, options, shape, seed):
    problem = haystack(**dict(zip(["n1", "n2", "r", "k"], shape, strict=True)), seed=seed)
    found = acos.locate(problem.M, method, **options)
    assert angle(found, problem) < 1e-7
    assert found.outliers.tolist() == problem.outliers.tolist()


def test_tyler_is_inexact_below_its_share_of_inliers():
    problem = haystack(n1=10, n2=180, r=5, k=100)
    assert angle(acos.locate(problem.M, "tyler", rank=5), problem) > 1e-3


def test_spherical_pca_is_not_swayed_by_long_outliers():
    problem = haystack(k=100, gain=1000)
    assert subspace_angles(np.linalg.svd(problem.M)[0][:, :5], problem.basis).max() > 1
    assert angle(acos.locate(problem.M, "spca", rank=5), problem) < 0.02


def test_rx_is_the_mahalanobis_distance():
    M = np.random.default_rng(0).standard_normal((6, 300)) + 50
    M[:, 7] += 5
    expected = cdist(M.T, [M.mean(axis=1)], "mahalanobis", VI=np.linalg.inv(np.cov(M)))[:, 0]
    found = acos.locate(M * np.logspace(-8, 8, 6)[:, None], "rx")
    np.testing.assert_allclose(found.scores, expected)
    assert found.outliers.tolist() == [7]


def test_rx_works_from_one_measurement_a_column():
    M = np.random.default_rng(0).standard_normal((20, 500))
    M[:, 3] *= 1000
    found = acos.locate(M, "rx", m=1)
    assert (found.outliers.tolist(), found.measurements) == ([3], 500)


@pytest.mark.parametrize("method", ALL)
@pytest.mark.parametrize("scale", [1e-8, 1e8])
def test_finds_outliers_in_a_noisy_sketch_at_any_scale(method, scale):
    M, truth = planted(r=4, k=10, sigma=0.003)
    found = run(M * scale, method, 4, m=30)
    assert found.outliers.tolist() == truth.tolist()
    assert (found.measurements, found.basis, found.converged) == (30_000, None, True)


@pytest.mark.parametrize("method", ALL)
@pytest.mark.parametrize("sigma", [0, 1e-7, 1e-6, 0.01])
def test_clean_data_has_no_outliers(method, sigma):
    assert run(composed(k=0, sigma=sigma).M, method, 5, m=20).outliers.size == 0


@pytest.mark.parametrize("method", ["fms", "ransac", "tyler", "cop"])
def test_exact_zeros_are_not_taken_for_a_lack_of_inliers(method):
    M = np.random.default_rng(0).standard_normal((12, 200))
    M[2:, 5:] = M[:, 150:] = 0
    assert run(M, method, 2).outliers.tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("method", SUBSPACE)
def test_far_more_rows_than_columns(method):
    problem = haystack(n1=20_000, n2=60, r=2, k=2)
    found = run(problem.M, method, 2)
    assert angle(found, problem) < 0.01
    assert set(np.argsort(found.scores)[-2:]) == set(problem.outliers)


@pytest.mark.parametrize("method", ALL)
@pytest.mark.parametrize("M", [np.zeros((3, 9)), np.ones((3, 9)), np.ones((1, 1)), np.ones((4, 1))])
def test_degenerate_data_gets_finite_scores_and_no_flag(method, M):
    found = run(M, method, 2)
    assert np.isfinite(found.scores).all()
    assert found.outliers.size == 0


@pytest.mark.parametrize("method", NEED_RANK)
def test_a_rank_that_fills_the_sketch_gets_a_note(method):
    found = run(planted(r=12).M, method, 12, m=10)
    assert found.outliers.size == 0
    assert "raise m" in found.notes[0]


@pytest.mark.parametrize("method", ["fms", "tyler"])
def test_says_when_it_stopped_early(method):
    assert not run(planted(k=300).M, method, 5, max_iter=1).converged


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("fms", {}, "needs a value for rank"),
        ("tyler", {"m": 101}, "m=101"),
        ("fms", {"rank": 2, "power": 3}, "power=3"),
        ("cop", {}, "missing"),
        ("rx", {"m": 5}, "missing"),
    ],
)
def test_refuses_what_it_cannot_do(method, options, message):
    with pytest.raises(acos.InputError, match=message):
        acos.locate(planted(missing=0.1).M, method, **options)


@pytest.mark.parametrize("method", ["fms", "ransac", "spca", "tyler", "rx", "sacos"])
def test_copies_of_a_point_do_not_set_the_noise_level(method):
    M, outliers = composed(sigma=0.03, duplicates=0.55, seed=1)
    options = {} if method == "rx" else {"rank": 5}
    assert acos.locate(M, method, m=30, seed=1, **options).outliers.tolist() == outliers.tolist()


def test_columns_of_one_length_are_not_taken_for_copies():
    M, outliers = planted(r=4, k=930, unit_columns=True)
    assert acos.locate(M, "fms", rank=4).outliers.tolist() == outliers.tolist()
