import numpy as np
import pandas as pd
import pytest
from sklearn import cluster, datasets
from sklearn.metrics import adjusted_rand_score

import segmentation as sg
from segmentation.data import sample_path
from segmentation.evaluation import opinions


def has_shapes(source, **options):
    source = pd.DataFrame(source).add_prefix("x") if isinstance(source, np.ndarray) else source
    return sg.analyze(source, **options).at(1).evidence.dbscan().has_shapes


def test_ward_is_scikit_learns():
    X, labels = datasets.make_blobs(300, centers=4, cluster_std=2.5, random_state=0)
    found, expected = (
        opinions.Opinions(X, 0).ward(labels, 4),
        cluster.AgglomerativeClustering(4).fit_predict(X),
    )
    assert adjusted_rand_score(found.groups, expected) == 1
    assert found.ari == pytest.approx(adjusted_rand_score(labels, expected))
    assert (np.diff(np.bincount(found.groups)) <= 0).all()


@pytest.mark.parametrize("spread", [0.5, 1, 3])
def test_dbscan_is_scikit_learns_at_the_chosen_radius(spread):
    X, labels = datasets.make_blobs(700, centers=5, cluster_std=spread, random_state=3)
    found = opinions.Opinions(X, 0).dbscan(labels)
    expected = cluster.DBSCAN(found.radius, min_samples=found.neighbours).fit(X)
    assert ((found.groups == opinions.NOISE) == (expected.labels_ == -1)).all()
    # A border row between two groups may go to either.
    core = expected.core_sample_indices_
    assert adjusted_rand_score(found.groups[core], expected.labels_[core]) == 1
    assert found.ari == pytest.approx(adjusted_rand_score(labels, found.groups))


@pytest.mark.parametrize("name", ["rings", "moons", "stripes"])
def test_the_samples_shapes_are_found_whole(name):
    result = sg.analyze(sample_path(name), k_max=2).at(2)
    found, shape = result.evidence.dbscan(), pd.read_csv(sample_path(name))["shape"].to_numpy()
    assert "shapes" in [notice.code for notice in result.notices()]
    assert adjusted_rand_score(shape[result.prepared.index[found.rows]], found.groups) > 0.98


@pytest.mark.parametrize(("n", "noise"), [(200, 0.05), (1_000, 0.08), (20_000, 0.07)])
def test_generated_shapes(n, noise):
    assert has_shapes(datasets.make_moons(n, noise=noise, random_state=n)[0])
    assert has_shapes(datasets.make_circles(n, noise=noise, factor=0.4, random_state=n)[0])


def test_level_and_sheared_stripes():
    rng = np.random.default_rng(0)
    assert has_shapes(
        np.column_stack([rng.random(600), rng.integers(3, size=600) + rng.normal(0, 0.07, 600)])
    )
    assert has_shapes(datasets.make_blobs(900, random_state=170)[0] @ [[0.6, -0.6], [-0.4, 0.8]])


@pytest.mark.parametrize(
    ("sizes", "centres", "spreads"),
    [
        ([300, 300, 300], [[0, 0], [9, 0], [4, 8]], 1),
        ([300, 300, 300], [[0, 0], [12, 0], [24, 0]], 1),
        ([900, 100, 100], [[0, 0], [12, 3], [12, -3]], [2.5, 0.4, 0.4]),
    ],
)
def test_round_blobs_have_no_shapes(sizes, centres, spreads):
    assert not has_shapes(datasets.make_blobs(sizes, centers=centres, cluster_std=spreads, random_state=0)[0])


@pytest.mark.parametrize("seed", range(5))
def test_neither_a_count_nor_a_broken_line_makes_stripes(seed):
    rng = np.random.default_rng(seed)
    x = rng.random(300)
    assert not has_shapes(np.column_stack([x, rng.geometric(0.5, 300)]))
    assert not has_shapes(np.column_stack([x, x + rng.normal(0, 0.002, 300)]))


def test_business_files_have_no_shapes(reference):
    for path in sorted((reference / "business").glob("*.csv")):
        options = {"transactions": {}} if path.stem == "online_retail" else {}
        assert not has_shapes(path, **options), path.name


def test_every_k_shares_one_hierarchy_and_cuts_it_for_itself():
    X, _ = datasets.make_blobs(300, centers=4, random_state=0)
    analysis = sg.analyze(pd.DataFrame(X).add_prefix("x"))
    with analysis.working_ahead():
        three, four = (analysis.at(k).evidence.ward() for k in (3, 4))
    assert three.linkage is four.linkage
    assert (three.groups.max(), four.groups.max()) == (2, 3)
