import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.datasets import make_blobs

import segmentation as sg
from segmentation import engine
from segmentation.evaluation import resampling, restarts, silhouette
from segmentation.evaluation.sampling import stratified

pytestmark = pytest.mark.own_refits

SIX = np.array([[1.0, 1], [1, 2], [2, 1], [8, 8], [8, 9], [9, 8]])


def measure(X, labels, k):
    sample = stratified(labels, np.ones(len(X)), silhouette.sample_size(X), np.random.default_rng(0))
    return silhouette.measure(X, labels, k, sample)


def test_worked_silhouettes():
    assert measure(SIX, np.array([0, 0, 0, 1, 1, 1]), 2).values[0] == pytest.approx(0.9037, abs=5e-5)
    assert measure(SIX, np.array([0, 0, 1, 0, 1, 1]), 2).values[0] == pytest.approx(0.2655, abs=5e-5)
    assert measure(SIX, np.array([0, 0, 0, 0, 0, 1]), 2).by_cluster[1] == 0


@pytest.mark.parametrize(
    ("X", "inertias"),
    [
        (
            [[0, 0], [0, 1], [1, 0], [10, 0], [10, 1], [11, 0], [5, 10], [5, 11]],
            [308.375, 153.1667, 3.1667, 2.3333],
        ),
        ([[0], [1], [2], [10], [11], [12], [20], [21], [22]], [606, 156, 6, 4.5]),
    ],
)
def test_worked_sweeps(sweep, X, inertias):
    rows = sweep(X).candidates()
    assert [row.inertia for row in rows] == pytest.approx(inertias, abs=5e-5)
    assert rows[1].drop == pytest.approx(1 - inertias[1] / inertias[0], abs=1e-6)
    assert (rows[0].silhouette, rows[0].stability, rows[0].drop) == (None, None, None)


def test_indices_and_flow_are_scikit_learns(sweep):
    X = make_blobs(400, 3, centers=4, cluster_std=3, random_state=1)[0]
    fits = sweep(X)
    for row in fits.candidates()[1:]:
        labels = fits.at(row.k).labels
        assert row.silhouette == pytest.approx(metrics.silhouette_score(X, labels), abs=1e-6)
        assert row.calinski_harabasz == pytest.approx(metrics.calinski_harabasz_score(X, labels))
        assert (
            fits.flow(row.k - 1) == metrics.cluster.contingency_matrix(fits.at(row.k - 1).labels, labels)
        ).all()


def test_a_sampled_silhouette_is_near_the_exact_one():
    X, labels = make_blobs([11_000, 1_000, 20], centers=[[0, 0], [4, 0], [0, 30]], random_state=0)
    found, exact = measure(X, labels, 3), engine.silhouette_samples(X, labels)
    assert not found.sample.is_whole
    assert found.mean == pytest.approx(exact.mean(), abs=0.015)
    assert found.by_cluster[2] == pytest.approx(exact[labels == 2].mean(), abs=0.005)


def test_a_sample_keeps_small_clusters_and_its_weights_add_up():
    labels = np.repeat(np.array([0, 1, 3], np.int8), [50_000, 300, 7])
    sample = stratified(labels, np.ones(labels.size), 1_000, np.random.default_rng(0))
    assert np.bincount(labels[sample.rows])[1:].tolist() == [50, 0, 7]
    assert np.bincount(labels[sample.rows], sample.weights) == pytest.approx([50_000, 300, 0, 7])
    assert (np.diff(sample.rows) > 0).all()


def test_refits_go_on_while_their_mean_is_loose_or_near_the_threshold():
    assert resampling.is_settled([0.9, 1] * 10)
    assert not resampling.is_settled([0.2, 0.5] * 10)
    assert not resampling.is_settled([0.76, 0.86] * 10)


def bootstrapped(X, labels, k):
    rng = np.random.default_rng(1)
    fits = (sg.KMeans(k, random_state=n).fit(X[rng.integers(len(X), size=len(X))]) for n in range(40))
    return np.mean([metrics.adjusted_rand_score(labels, fit.predict(X)) for fit in fits])


@pytest.mark.parametrize("name", ["noise", "mcdonalds", "wholesale"])
def test_stability_is_that_of_fresh_fits_on_bootstrap_samples(request, name):
    if name == "noise":
        source = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 4))).add_prefix("x")
    else:
        source = request.getfixturevalue("reference") / "business" / f"{name}.csv"
    fits = sg.analyze(source).at(1).sweep
    errors = [
        abs(fits.candidates()[k - 1].stability - bootstrapped(fits.at(1).X, fits.at(k).labels, k))
        for k in (2, 4, 7, 10)
    ]
    assert np.mean(errors) <= 0.03
    assert max(errors) <= 0.1


@pytest.mark.parametrize("method", ["bootstrap", "drop"])
def test_stability_figures_follow_from_the_refitted_centres(sweep, method):
    X = make_blobs(300, centers=[[0, 0], [3, 0], [0, 12]], random_state=0)[0]
    evidence = sweep(X).at(3)
    found, own = evidence.resampling(method), evidence.labels
    refits = np.array(
        [
            metrics.pairwise_distances_argmin(X, centres)
            for centres in (refit.renumbered(numbers).centres for refit, numbers in found.matched)
        ]
    )
    assert found.aris == pytest.approx([metrics.adjusted_rand_score(own, labels) for labels in refits])
    overlaps = [metrics.jaccard_score(own, labels, average=None) for labels in refits]
    assert found.jaccard == pytest.approx(np.mean(overlaps, axis=0))
    assert evidence.confidence(method) == pytest.approx((refits == own).mean(axis=0))
    assert 0.8 < found.stability < 1
    assert (evidence.confidence(method)[X[:, 1] > 8] == 1).all()


@pytest.mark.parametrize("method", ["bootstrap", "drop"])
@pytest.mark.parametrize("n", [500, 9_000])
def test_cuts_of_a_ring_are_unstable(sweep, method, n):
    angle = np.linspace(0, 2 * np.pi, n, endpoint=False)
    assert not sweep(np.column_stack([np.cos(angle), np.sin(angle)])).at(3).resampling(method).is_stable


def test_bands():
    expected = ["highly stable", "stable", "doubtful", "unreliable"]
    assert [resampling.band(value) for value in (0.85, 0.75, 0.6, 0.59)] == expected


def test_restarts_are_grouped_into_the_worked_solutions(sweep):
    fits = sweep([[0, 0], [0, 2], [6, 0], [6, 2]], init="random", restarts=30)
    evidence = fits.at(2)
    found = fits.restarts(evidence, "random")
    assert {(e.solution, round(e.restart.inertia), round(e.gap), e.is_best) for e in found.endings} == {
        (1, 4, 0, True),
        (2, 36, 8, False),
    }
    assert found.solutions == 2
    assert fits.restarts(evidence, "k-means++").reached_best > found.reached_best
    labels, partners = restarts.aligned(fits.at(1).X, evidence.labels, evidence.centres[::-1])
    assert (labels.tolist(), partners.tolist()) == (evidence.labels.tolist(), [1, 0])


@pytest.mark.parametrize("n", [300, 10_500])
def test_results_depend_on_neither_threads_nor_order(sweep, monkeypatch, n):
    X = np.random.default_rng(0).normal(size=(n, 2)).round(1) * [4, 1]
    monkeypatch.setenv("SEGMENTATION_THREADS", "1")
    first = sweep(X, 3)
    expected = first.candidates(), first.suggestion(), first.at(3).verdict()
    monkeypatch.setenv("SEGMENTATION_THREADS", "3")
    second = sweep(X, 3)
    verdict = second.at(3).verdict()
    assert (second.candidates(), second.suggestion(), verdict) == expected
