"""Against SciPy."""

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

from segmentation import engine


@pytest.mark.parametrize("method", ["ward", "single"])
@pytest.mark.parametrize(("n", "d"), [(2, 1), (3, 9), (60, 2), (400, 17)])
def test_the_merges_and_their_groups(method, n, d):
    X = np.random.default_rng(n).lognormal(size=(n, d))
    squares = engine.square_distances(X)
    assert squares == pytest.approx(cdist(X, X, "sqeuclidean"))
    merges = engine.linkage(squares, is_ward=method == "ward")
    assert merges == pytest.approx(hierarchy.linkage(X, method))
    for height in np.quantile(merges[:, 2], [0, 0.5, 0.9, 1]):
        expected = hierarchy.fcluster(merges, height, "distance")
        assert adjusted_rand_score(engine.groups_at(merges, height), expected) == 1


@pytest.mark.parametrize("seed", range(12))
def test_ties_and_repeated_rows(seed):
    X = np.random.default_rng(seed).integers(1 + seed % 4, size=(150, 1 + seed % 3)) * 0.1
    single, ward = (engine.linkage(engine.square_distances(X), is_ward=is_ward) for is_ward in (False, True))
    assert single[:, 2] == pytest.approx(hierarchy.linkage(X, "single")[:, 2])
    assert hierarchy.is_valid_linkage(ward)
    assert hierarchy.is_monotonic(ward)
    # However ties are broken, each of Ward's merges adds half its squared height to the inertia.
    assert (ward[:, 2] ** 2).sum() / 2 == pytest.approx(X.var(axis=0).sum() * len(X))
    assert np.unique(engine.groups_at(ward, 0)).size == len(np.unique(X, axis=0))


def test_a_long_chain_is_one_group():
    merges = engine.linkage(engine.square_distances(np.arange(513.0)[:, None] ** 2), is_ward=False)
    assert np.unique(engine.groups_at(merges, np.inf)).size == 1


def test_squares_that_overflow_still_end_in_one_group():
    X = np.random.default_rng(0).normal(size=(40, 2)) * 1e200
    assert engine.linkage(engine.square_distances(X), is_ward=True)[:, 3].max() == 40
