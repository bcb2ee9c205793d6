"""Tables as analysts have them, a point a row, each with an answer that no one would dispute."""

import numpy as np
import pytest

import acos

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def flagged(X):
    return set(acos.locate(np.asarray(X, float).T).outliers.tolist())


def low_rank(rng, sigma=0.01, k=10, d=20, r=3):
    X = rng.normal(size=(1000, r)) @ rng.normal(size=(r, d)) + sigma * rng.normal(size=(1000, d))
    X[:k] += rng.normal(size=(k, d))
    return X


def invoices(rng):
    net, shipping = rng.lognormal(4, 1, 1000).round(2), rng.uniform(3, 20, 1000).round(2)
    tax = (0.2 * net).round(2)
    return np.c_[rng.integers(1, 10, 1000), net, tax, shipping, net + tax + shipping]


def test_a_small_error_hides_no_large_one(rng):
    X = invoices(rng)
    X[0, 0], X[2, 4] = 9999, X[2, 4] + 50
    assert flagged(X) == {0, 2}


def test_a_broken_sum(rng):
    X = invoices(rng)[:, [0, 1, 3]]
    X = np.c_[X, X[:, 1] + X[:, 2]]
    X[0, 3] += 50
    assert flagged(X) == {0}


def test_a_typing_error_carried_into_derived_columns(rng):
    X = rng.normal(20, 3, (300, 2)).round(1)
    X[17, 0] = 200
    assert flagged(np.c_[X, X.sum(axis=1), X.mean(axis=1)].round(2)) == {17}


def test_one_row_in_the_wrong_unit(rng):
    X = low_rank(rng, sigma=0.1) + 500
    X[500] *= 1000
    assert flagged(X) == {*range(10), 500}


def test_an_amount_far_too_small(rng):
    X = rng.lognormal(4, 1, (1000, 4))
    X[0, 0] = np.exp(4) / 5000
    assert flagged(X) == {0}


def test_an_outage(rng):
    X = rng.lognormal(0, 1, (1000, 144))
    X[0] = 0
    assert flagged(X) == {0}


@pytest.mark.parametrize("sentinel", [-9999, np.finfo(float).min, np.finfo(float).max])
def test_rows_of_sentinels(rng, sentinel):
    X = low_rank(rng) + 50
    X[300:303] = sentinel
    assert flagged(X) == {*range(10), 300, 301, 302}


def test_yes_no_columns_hide_nothing(rng):
    X = np.c_[rng.normal(40, 12, 1000).round(), rng.random((1000, 6)) < 0.15]
    X[0, 0] = 999
    assert flagged(X) == {0}


def test_a_rare_yes_is_a_category_and_a_single_one_an_outlier(rng):
    X = rng.normal(20, 3, (500, 4)).round(2)
    X[17, 0] = 60
    assert flagged(np.c_[X, np.arange(500) % 25 == 0]) == {17}
    assert flagged(np.c_[X, np.arange(500) == 3, np.arange(500) == 4]) == {3, 4, 17}


def test_a_category_too_rare_for_the_sample(rng):
    X = np.c_[rng.normal(size=(30_000, 2)), np.zeros((30_000, 2))]
    X[:20, 2] = X[25, 3] = 1
    assert flagged(X) == {25}


def test_scattered_outliers_may_be_two_fifths(rng):
    assert flagged(low_rank(rng, k=400)) == set(range(400))


def test_rounded_percentages_that_miss_their_sum_by_a_digit(rng):
    X = (100 * rng.dirichlet([5, 3, 2, 4], 500)).round(1)
    X[8, 0] += 8
    assert flagged(X) == {8}


def test_a_single_count_among_many_such_is_no_outlier(rng):
    assert flagged(rng.poisson(10 ** rng.uniform(-3, 2, 2000), (96, 2000))) == set()


def test_wild_values_among_identical_ones():
    assert flagged([[12]] * 70 + [[90000]]) == {70}
    assert flagged([[12]] * 70 + [[90000], [13]]) == {70, 71}


def test_many_rows_at_a_default_reading(rng):
    X = rng.normal(20, 2, (300, 4)).round(1)
    X[:135], X[290, 1] = 20, 200
    assert flagged(X) == {290}


def test_eight_points(rng):
    X = rng.normal(10, 1, (8, 20)).round(2)
    X[1, 1] = 10000
    assert flagged(X) == {1}


def test_a_spectrum_with_no_gap(rng):
    rotation = np.linalg.qr(rng.normal(size=(60, 60)))[0]
    X = rng.normal(size=(400, 60)) * np.arange(1.0, 61) ** -3 @ rotation
    X[:15] += 1e-3 * rng.normal(size=(15, 60))
    assert flagged(X) == set(range(15))


def test_an_empty_cell_or_column_changes_nothing(rng):
    X = 1500 + 200 * rng.normal(size=(60, 2)) @ rng.normal(size=(2, 6)) + rng.normal(size=(60, 6))
    X[7, 2] += 300
    X[30, 4] -= 250
    X = np.c_[X, rng.integers(1, 3000, 60)]
    X[0, 0] = np.nan
    assert flagged(X) == flagged(np.c_[X, np.full(60, np.nan)]) == {7, 30}


def test_large_clusters_are_not_outliers(rng):
    for shares in ([0.5, 0.3, 0.2], [0.1] * 10):
        centres = 8 * rng.normal(size=(len(shares), 20))
        X = centres[rng.choice(len(shares), 1000, p=shares)] + rng.normal(size=(1000, 20))
        X[5] = 8 * rng.normal(size=20)
        assert flagged(X) == {5}


def test_one_wild_cell_or_many_mild_ones_in_heavy_tailed_noise(rng):
    X = low_rank(rng, sigma=0, k=0, d=50) + 0.01 * rng.standard_t(3, (1000, 50))
    X[0] += 0.3 * rng.normal(size=50)
    X[1, 7] += 100
    assert flagged(X) == {0, 1}


def test_clean_skewed_features_are_not_flagged(rng):
    amounts = rng.lognormal(2, 0.7, (2000, 3)).round(2)
    assert flagged(rng.geometric(0.55, (5000, 1)) - 1) == set()
    assert flagged(amounts) == set()
    assert flagged(np.c_[amounts[:, :2], amounts[:, 2] * (rng.random(2000) < 0.15)]) == set()


def test_a_point_between_clusters_is_found_in_a_long_table_too(rng):
    centres = 100 * np.eye(4)
    V = centres[rng.integers(4, size=12_000)] + rng.normal(size=(12_000, 4))
    V[7] = centres[:2].mean(axis=0)
    assert flagged(V @ rng.normal(size=(4, 40)) + rng.normal(0, 0.01, (12_000, 40))) == {7}


def test_heavy_tails_alone_seldom_raise_a_flag():
    rng = np.random.default_rng(0)
    assert sum(bool(flagged(rng.standard_t(3, (300, 4)))) for _ in range(60)) <= 2
