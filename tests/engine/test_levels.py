"""Naming the categories changes how a fit is worked out, and nothing of its result."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

import segmentation as sg
from segmentation import engine
from segmentation.engine import kmeans
from segmentation.engine.compiling import frozen
from segmentation.engine.levels import find_levels


def table(rng, rows, widths, blanks=0.05):
    """One-hot columns less their shares, with blanks at zero. A width of 1 is a number."""
    group, parts, spans = rng.integers(5, size=rows), [], []
    for width in widths:
        if width == 1:
            parts.append(0.3 * (group + rng.normal(size=rows))[:, None])
            continue
        own = rng.integers(width, size=5)[group]
        hot = np.eye(width)[np.where(rng.random(rows) < 0.4, own, rng.integers(width, size=rows))]
        first = sum(part.shape[1] for part in parts)
        spans.append(slice(first, first + width))
        parts.append((hot - hot.mean(axis=0)) * rng.uniform(0.5, 2) * (rng.random((rows, 1)) >= blanks))
    return np.hstack(parts), spans


def assert_settled(X, weights, found):
    squares = cdist(X, found.centres, "sqeuclidean")
    own = squares[np.arange(len(X)), found.labels]
    assert (own <= squares.min(axis=1) * (1 + 1e-12)).all()
    assert found.inertia == pytest.approx(own @ weights, rel=1e-9)
    for cluster, centre in enumerate(found.centres):
        mean = np.average(X, axis=0, weights=weights * (found.labels == cluster))
        np.testing.assert_allclose(centre, mean, rtol=1e-9, atol=1e-9 * np.abs(X).max())


SHAPES = [(12,) * 6, (1, 21, 2, 8, 1, 1, 9, 3, 16, 17, 1), (20,), (1, 4, 5, 6, 7, 8, 9)]


@pytest.mark.parametrize("widths", SHAPES)
def test_the_codes_give_back_the_table(widths):
    X, spans = table(np.random.default_rng(0), 300, widths, blanks=0.3)
    levels, rebuilt = find_levels(frozen(X), spans), np.full_like(X, np.nan)
    assert levels.codes.shape[1] == sum(width > 3 for width in widths)
    rebuilt[:, levels.loose] = X[:, levels.loose]
    for row, codes in enumerate(levels.codes):
        for (first, count), values in zip(levels.spans[codes], levels.values[codes], strict=True):
            rebuilt[row, first : first + count] = values[:count]
    np.testing.assert_array_equal(rebuilt, X)


@pytest.mark.parametrize("k", [2, 3, 8, 9, 17])
@pytest.mark.parametrize("widths", SHAPES[:2])
def test_lloyd_ends_where_scikit_learn_does(widths, k):
    rng = np.random.default_rng(k)
    (X, spans), weights = table(rng, 1003, widths), rng.uniform(0.1, 3, 1003)
    start = X[:k] + rng.normal(0, 0.01, (k, X.shape[1]))
    found = engine.fit(X, k, init=start, weights=weights, refine=False, categories=spans)
    theirs = KMeans(k, init=start, n_init=1, tol=0).fit(X, sample_weight=weights)
    assert found.inertia == pytest.approx(theirs.inertia_, rel=1e-10)
    np.testing.assert_allclose(found.restarts[0].centres, theirs.cluster_centers_, atol=1e-10)


@pytest.mark.parametrize("seed", range(24))
def test_any_table_settles_exactly(seed):
    rng = np.random.default_rng(seed)
    rows, k = int(rng.choice([40, 333, 2000, 9000])), int(rng.integers(1, 12))
    X, spans = table(rng, rows, SHAPES[seed % 4])
    X = (X + rng.choice([0, 1e3])) * rng.choice([1, 1e-30, 1e30])
    weights = rng.lognormal(0, 2, rows) * (rng.random(rows) > 0.1)
    assert_settled(X, weights, engine.fit(X, k, restarts=2, seed=seed, weights=weights, categories=spans))


def test_a_table_with_shared_samples_settles_exactly():
    X, spans = table(np.random.default_rng(0), 80_000, (1, 9, 12))
    assert_settled(X, np.ones(len(X)), engine.fit(X, 5, restarts=3, categories=spans))


@pytest.mark.parametrize("widths", SHAPES[:2])
def test_restarts_are_those_of_the_plain_table(widths):
    X, spans = table(np.random.default_rng(1), 1500, widths)
    plain, coded = engine.fit(X, 6), engine.fit(X, 6, categories=spans)
    for one, other in zip(plain.restarts, coded.restarts, strict=True):
        np.testing.assert_array_equal(one.start, other.start)
        assert one.inertia == pytest.approx(other.inertia, rel=1e-12)
    assert coded.inertia == pytest.approx(plain.inertia, rel=1e-3)


def test_columns_that_are_not_one_hot_are_measured_as_numbers():
    X, spans = table(np.random.default_rng(2), 500, (12,) * 4)
    X[-3:, 5] = [0.1, 0.2, 0.3]
    assert not find_levels(frozen(X), spans).codes.size
    assert_settled(X, np.ones(500), engine.fit(X, 4, categories=spans))
    with pytest.raises(ValueError, match="two categories"):
        engine.fit(X, 4, categories=[*spans, spans[0]])


def test_the_sweep_and_its_refits_code_prepared_categories(monkeypatch):
    rng, coded = np.random.default_rng(3), []
    answers = pd.DataFrame({f"q{j}": rng.choice([*"abcdefghij", None], 300) for j in range(5)})

    def noting(X, categories):
        coded.append((levels := find_levels(X, categories)).codes.shape[1])
        return levels

    monkeypatch.setattr(kmeans, "find_levels", noting)
    assert sg.analyze(answers, list(answers), k_max=2).suggested_k <= 2
    assert len(coded) > 20
    assert set(coded) == {5}
