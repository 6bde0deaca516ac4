"""Awkward tables give finite evidence, with no error and no warning."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import segmentation as sg

pytestmark = [pytest.mark.filterwarnings("error"), pytest.mark.own_refits]


def normal(n, d):
    return np.random.default_rng(0).normal(size=(n, d))


def analyze(X, **options):
    table = pd.DataFrame(X).add_prefix("x")
    return sg.analyze(table.assign(y=np.arange(len(X)) % 2), list(table), "y", **options), table


def examine(result, table):
    json.dumps(result.summary(), allow_nan=False)
    evidence = result.evidence
    for method in ("bootstrap", "drop"):
        # A row is kept by a refit if its nearest matched centre is its own; ties may fall either way.
        refits = [refit.renumbered(to).centres for refit, to in evidence.resampling(method).matched]
        distances = np.array([cdist(evidence.X, centres) for centres in refits])
        own = distances[:, np.arange(len(table)), evidence.labels]
        is_nearest = own <= distances.min(axis=2) + 1e-9
        is_tied = (distances <= own[..., None] + 1e-9).sum(axis=2) > 1
        assert ((is_nearest & ~is_tied).mean(axis=0) <= evidence.confidence(method)).all()
        assert (evidence.confidence(method) <= is_nearest.mean(axis=0)).all()
    assert np.isfinite([evidence.ward().ari, evidence.dbscan().ari, *result.unusual_rows().distance]).all()
    segment_of = result.rows["segment"].to_numpy()
    assert [set(segment_of[rows]) for rows in result.typical_rows()] == [{n + 1} for n in range(result.k)]
    endings = result.restarts("random").endings
    assert len(endings) == 10
    assert all(evidence.inertia <= ending.restart.inertia + 1e-9 for ending in endings)
    assert result.sweep.quick_suggestion() in result.lift_by_k()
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


def test_a_tiny_far_group_beside_a_huge_one_stays_in_view(sweep):
    X = normal(120_012, 2)
    X[:12] += 500
    fits = sweep(X, 3, restarts=3)
    evidence = fits.at(fits.suggestion().k)
    assert evidence.sizes.tolist() == [120_000, 12]
    assert (evidence.verdict().answer, evidence.verdict().stability) == ("distinct", 1)
    assert evidence.silhouette().by_cluster[1] > 0.99
    assert (evidence.confidence("drop") == 1).all()


@pytest.mark.parametrize("n", [200, 10_500])
@pytest.mark.parametrize("empty", [[0], [2], [1, 2]])
def test_empty_clusters_in_a_restored_solution(n, empty):
    analysis, _ = analyze(normal(n, 2) + normal(n, 1), k_max=2)
    model = analysis.at(3).model
    centres = np.array(model.centres)
    centres[empty] += 1_000
    result = analysis.restore(model.but(centres=centres.tolist()))
    evidence = result.evidence
    assert not evidence.sizes[empty].any()
    figures = [
        evidence.silhouette().mean,
        *(border.valley for border in evidence.verdict().borders),
        evidence.ward().ari,
        evidence.dbscan().ari,
    ]
    assert np.isfinite([*figures, *evidence.resampling("drop").jaccard, *evidence.confidence("drop")]).all()
    assert result.label_check().best not in empty
    assert not any(evidence.verdict().stands_apart[c] for c in empty)
    assert result.restarts("k-means++").reached_best == 0
    assert [rows.size for rows in result.typical_rows()] == np.minimum(evidence.sizes, 5).tolist()
    assert np.isfinite(result.unusual_rows().distance).all()
