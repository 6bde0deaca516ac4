"""The search behind each refit finds what a whole fit does."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris

from segmentation.engine import fit, generator, refining, search


def inertia(X, centres, weights):
    return cdist(X, centres, "sqeuclidean").min(axis=1) @ weights


def searched(X, k, weights, seed=0):
    return search(X, k, generator(seed, "test"), restarts=2, weights=weights)


@pytest.mark.parametrize(
    ("k", "least"), [(1, 681.371), (2, 152.348), (3, 78.8514), (4, 57.2285), (5, 46.4462)]
)
def test_the_proven_optima_of_iris(k, least):
    X, weights = load_iris().data, np.ones(150)
    found = [inertia(X, searched(X, k, weights, seed), weights) for seed in range(5)]
    assert found == pytest.approx([least] * 5, abs=1e-3)


def test_weights_count_as_repeats():
    X = np.array([[0.0], [4.0], [10.0]])
    assert sorted(searched(X, 2, np.ones(3)).ravel()) == pytest.approx([2, 10])
    assert sorted(searched(X, 2, np.array([20.0, 20.0, 1.0])).ravel()) == pytest.approx([0, 90 / 21])


AWKWARD = {
    "far from zero": lambda X: X + 1e10,
    "tiny": lambda X: X * 1e-30,
    "one wild row": lambda X: np.vstack([X[1:], np.full(3, 1e12)]),
    "wild rows of every size": lambda X: np.vstack([X[3:], np.outer([1e6, -1e9, 1e12], np.ones(3))]),
    "groups very far apart": lambda X: X + 1e9 * (np.arange(len(X))[:, None] % 3),
    "many ties": lambda X: (X / 4).round(),
    "as many distinct rows as clusters": lambda X: X[np.arange(len(X)) % 7],
}


@pytest.mark.parametrize("rows", [200, 5_000])
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_tables_end_as_low_as_a_fit(name, rows):
    rng = np.random.default_rng(rows)
    X = AWKWARD[name](6 * rng.normal(size=(7, 3))[rng.integers(7, size=rows)] + rng.normal(size=(rows, 3)))
    weights = rng.integers(1, 4, rows).astype(float)
    least = inertia(X, fit(X, 7, weights=weights).centres, weights)
    for seed in range(5):
        assert inertia(X, searched(X, 7, weights, seed), weights) <= 1.01 * least + 1e-24 * np.median(X**2)


def test_rows_that_outweigh_the_rest_blur_no_comparison():
    for seed in range(30):
        X, weights = np.random.default_rng(seed).normal(size=(12, 2)), np.r_[1e18, 1e18, np.ones(10)]
        least = inertia(X, fit(X, 4, weights=weights).centres, weights)
        assert inertia(X, searched(X, 4, weights, seed), weights) <= 1.1 * least


def test_a_chain_cut_into_many_calls_keeps_the_better_start(monkeypatch):
    monkeypatch.setattr(refining, "CALL", 1)
    X, weights = load_iris().data, np.ones(150)
    assert inertia(X, searched(X, 3, weights), weights) == pytest.approx(78.8514, abs=1e-3)
