"""The single passes over rows: assigning, summing, counting, seeding and sampling."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from segmentation.engine import assign, cluster_sums, distinct_rows, generator
from segmentation.engine.compiling import frozen
from segmentation.engine.points import all_points
from segmentation.engine.sampling import Sampler
from segmentation.engine.seeding import seed_centres


@pytest.mark.parametrize(
    ("n", "d", "k"), [(0, 2, 3), (1, 1, 1), (65, 3, 2), (60_000, 10, 7), (300, 2000, 131)]
)
def test_assign_agrees_with_scipy(n, d, k):
    rng = np.random.default_rng(0)
    X, centres = rng.normal(size=(n, d)), rng.normal(size=(k, d))
    labels, squares = assign(X, centres)
    expected = cdist(X, centres, "sqeuclidean")
    assert np.array_equal(labels, expected.argmin(axis=1))
    np.testing.assert_allclose(squares, expected.min(axis=1), rtol=1e-12)


@pytest.mark.parametrize("d", [1, 10, 500])
@pytest.mark.parametrize("offset", [0, 1e4])
def test_assign_decides_near_ties_in_float64(d, offset):
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(2, d)) + offset
    side = rng.choice([-1, 1], 2000) * 10 ** rng.uniform(-10, -3, 2000)
    X = np.vstack([centres.mean(axis=0) + side[:, None] * (centres[1] - centres[0]), np.zeros((3000, d))])
    assert np.array_equal(assign(X, centres)[0][:2000], side > 0)


@pytest.mark.parametrize("seed", range(40))
def test_assign_is_exact_beside_every_border_at_any_distance_from_the_other_rows(seed):
    rng = np.random.default_rng(seed)
    d, k = rng.choice([1, 2, 7, 60, 700]), rng.choice([2, 3, 9, 16, 70])
    sizes = 10.0 ** rng.choice([-25, -4, 0, 0, 3, 19], size=(k // 2 + 1, 1))
    places = np.repeat(rng.normal(size=(len(sizes), d)) * sizes, 2, axis=0)[:k]
    centres = places * (1 + rng.normal(size=(k, d)) * 10 ** rng.uniform(-6, 0))
    first = rng.integers(k, size=400)
    share = 0.5 + rng.choice([-1, 1], (400, 1)) * 10 ** rng.uniform(-12, -0.3, (400, 1))
    between = centres[first] * share + centres[(first ^ 1) % k] * (1 - share)
    X = np.vstack([between, centres, rng.normal(size=(600, d))])
    squares = np.column_stack([((X - centre) ** 2).cumsum(axis=1)[:, -1] for centre in centres])
    assert np.array_equal(assign(X, centres)[0], squares.argmin(axis=1))


@pytest.mark.parametrize("k", [3, 8, 19])
def test_ties_among_categories_are_decided_by_adding_from_left_to_right(k):
    rng = np.random.default_rng(0)
    X = np.hstack([np.eye(5)[rng.integers(5, size=400)] * 0.7 - rng.random(5) for _ in range(6)])
    squares = ((X[:, None] - X[:k]) ** 2).cumsum(axis=2)[..., -1]
    assert np.array_equal(assign(X, X[:k])[0], squares.argmin(axis=1))


def test_assign_gives_ties_to_the_lowest_index():
    centres = np.array([[9.0], [1], [-1], [1], [-1]])
    assert assign(np.array([[0.0], [1], [-1], [5]]), centres)[0].tolist() == [1, 1, 2, 0]


def test_shapes_and_labels_that_do_not_fit_are_refused():
    with pytest.raises(ValueError, match="shape"):
        assign(np.ones((4, 3)), np.ones((2, 2)))
    with pytest.raises(ValueError, match="from 0 to 1"):
        cluster_sums(np.ones((2, 3)), np.array([0, 2]), 2)


@pytest.mark.parametrize("d", [1, 4, 7])
def test_cluster_sums(d):
    rng = np.random.default_rng(0)
    X, labels, weights = rng.normal(size=(99, d)), rng.integers(3, size=99), rng.integers(3, size=99)
    members = np.eye(4)[labels].T
    for given, used in ((None, members), (weights, members * weights)):
        sums, counts = cluster_sums(X, labels, 4, given)
        assert sums == pytest.approx(used @ X)
        assert np.array_equal(counts, used.sum(axis=1))
    assert not cluster_sums(X[:0], labels[:0], 4)[0].any()


@pytest.mark.parametrize("at_most", [0, 1, 50, 10**9])
def test_distinct_rows(at_most):
    X = np.random.default_rng(0).normal(size=(5000, 3)).round()
    assert distinct_rows(X, at_most) == min(at_most, len(set(map(tuple, X))))


def test_plain_k_means_plus_plus_draws_by_squared_distance():
    X = np.array([[0, 0], [1, 0], [10, 0], [10, 1], [20, 0]], float)

    class EvenDraws:
        """Picks the first row first, then walks evenly through [0, 1)."""

        def __init__(self, draw):
            self.random = lambda shape: np.array([[0.0], [draw]])

    points = all_points(frozen(X))
    seconds = [seed_centres(points, 2, EvenDraws((i + 0.5) / 602), tries=1)[1] for i in range(602)]
    assert np.bincount(assign(np.array(seconds), X)[0]).tolist() == [0, 1, 100, 101, 400]


def test_a_sample_of_sorted_rows_stands_for_all_of_them():
    X = np.sort(np.random.default_rng(0).lognormal(size=(50_000, 1)), axis=0)
    sample = Sampler(all_points(frozen(X)), 3, generator(0, "odds")).draw(2000, generator(0, "sample"))
    assert sample.weights.sum() == pytest.approx(len(X), rel=0.01)
    assert sample.weights @ X[sample.rows, 0] ** 2 == pytest.approx((X**2).sum(), rel=0.02)
