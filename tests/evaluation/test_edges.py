"""Awkward tables give finite evidence, with no error and no warning."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import segmentation as sg
from segmentation.evaluation.sweep import Sweep

pytestmark = pytest.mark.filterwarnings("error")


def normal(n, d):
    return np.random.default_rng(0).normal(size=(n, d))


def analyze(X, **options):
    table = pd.DataFrame(X).add_prefix("x")
    return sg.analyze(table.assign(y=np.arange(len(X)) % 2), list(table), "y", **options), table


def examine(result, table):
    json.dumps(result.summary(), allow_nan=False)
    solution, evidence = result.solution, result.evidence
    for method in ("bootstrap", "drop"):
        # A row is kept by a refit if its nearest matched centre is its own; ties may fall either way.
        refits = solution.resampling(method).centres
        distances = np.array([cdist(solution.X, centres) for centres in refits])
        own = distances[:, np.arange(len(table)), solution.labels]
        is_nearest = own <= distances.min(axis=2) + 1e-9
        is_tied = (distances <= own[..., None] + 1e-9).sum(axis=2) > 1
        assert ((is_nearest & ~is_tied).mean(axis=0) <= solution.confidence(method)).all()
        assert (solution.confidence(method) <= is_nearest.mean(axis=0)).all()
    assert np.isfinite([solution.ward().ari, solution.dbscan().ari, *evidence.unusual().distance]).all()
    segment_of = result.rows["segment"].to_numpy()
    assert [set(segment_of[rows]) for rows in evidence.typical_rows()] == [{n + 1} for n in range(result.k)]
    endings = evidence.sweep.restarts(solution, "random").endings
    assert len(endings) == 10
    assert all(solution.inertia <= ending.restart.inertia + 1e-9 for ending in endings)
    assert evidence.sweep.glance() in evidence.lift_by_k()
    assert not result.model.score(table).drift.needs_refit


@pytest.mark.parametrize("n", range(2, 7))
def test_a_few_rows_at_every_k(n):
    analysis, table = analyze(normal(n, 2), k_max=3)
    for k in range(1, n + 1):
        examine(analysis.at(k), table)


@pytest.mark.parametrize(
    ("X", "ks"),
    [
        (np.repeat(normal(4, 2), 50, axis=0), [1, 2, 4]),
        (np.repeat(normal(6, 3), [300, 40, 1, 1, 1, 1], axis=0), [2, 3]),
        (normal(200, 1), [1, 3]),
        (normal(60, 500), [2]),
        (normal(300, 2), [100]),
    ],
    ids=["four distinct rows", "mostly duplicates", "one feature", "500 features", "k=100"],
)
def test_awkward_tables(X, ks):
    analysis, table = analyze(X, k_max=3)
    for k in ks:
        examine(analysis.at(k), table)


def test_a_tiny_far_group_beside_a_huge_one_stays_in_view():
    X = normal(120_012, 2)
    X[:12] += 500
    fits = Sweep(X, k_max=3, restarts=3, init="k-means++", seed=0)
    solution = fits.solution(fits.suggestion().k)
    assert solution.sizes.tolist() == [120_000, 12]
    assert (solution.verdict().answer, solution.verdict().stability) == ("distinct", 1)
    assert solution.silhouette().by_cluster[1] > 0.99
    assert (solution.confidence("drop") == 1).all()


@pytest.mark.parametrize("n", [200, 10_500])
@pytest.mark.parametrize("empty", [[0], [2], [1, 2]])
def test_empty_clusters_in_a_restored_solution(n, empty):
    analysis, _ = analyze(normal(n, 2) + normal(n, 1), k_max=2)
    model = analysis.at(3).model
    centres = np.array(model.centres)
    centres[empty] += 1_000
    solution = analysis.fitting.sweep().around(centres)
    assert not solution.sizes[empty].any()
    figures = [
        solution.silhouette().mean,
        *(border.valley for border in solution.verdict().borders),
        solution.ward().ari,
        solution.dbscan().ari,
    ]
    assert np.isfinite([*figures, *solution.resampling("drop").jaccard, *solution.confidence("drop")]).all()
    evidence = analysis.restore(model.but(centres=centres.tolist())).evidence
    assert evidence.label_check().best not in empty
    assert not any(solution.verdict().stands_apart[c] for c in empty)
    assert evidence.sweep.restarts(solution, "k-means++").reached_best == 0
    assert [rows.size for rows in evidence.typical_rows()] == np.minimum(solution.sizes, 5).tolist()
    assert np.isfinite(evidence.unusual().distance).all()
