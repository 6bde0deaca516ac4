import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

from segmentation import SegmentationError
from segmentation.core import progress
from segmentation.engine import Fit, assign, fit, replay
from segmentation.engine.restarting import twins

SIX = np.array([[1, 1], [1, 2], [2, 1], [8, 8], [8, 9], [9, 8]], float)
EIGHT = np.array([[0, 0], [0, 1], [1, 0], [10, 0], [10, 1], [11, 0], [5, 10], [5, 11]], float)
LINE = np.array([0, 1, 2, 10, 11, 12, 20, 21, 22], float)[:, None]
BOX = np.array([[0, 0], [0, 2], [6, 0], [6, 2]], float)

# A table of each size is fitted in its own way: whole, or by way of samples.
SIZES = [600, 40_000]


@pytest.fixture(autouse=True, scope="module")
def scikit_learn_on_one_thread():
    # Its threads spin while they wait, which is slow when other tests share the cores.
    with threadpool_limits(1):
        yield


def groups(n, d, seed=0, apart=2.0):
    rng = np.random.default_rng(seed)
    group = rng.choice(5, n, p=[0.4, 0.25, 0.2, 0.1, 0.05])
    return rng.normal(size=(5, d))[group] * apart + rng.normal(size=(n, d))


def check(X, result, k, weights=None):
    """Everything that a fit promises."""
    weights = np.ones(len(X)) if weights is None else weights
    assert result.centres.shape == (k, X.shape[1])
    assert np.array_equal(result.labels, assign(X, result.centres)[0])
    squares = cdist(X, result.centres, "sqeuclidean")
    own = squares[np.arange(len(X)), result.labels]
    assert (own <= squares.min(axis=1) * (1 + 1e-14)).all()
    sizes = np.bincount(result.labels, weights, k)
    assert sizes.min() > 0
    assert (np.diff(sizes) <= 0).all()
    for c, centre in enumerate(result.centres):
        steps = X[result.labels == c] - centre
        off = np.average(steps, axis=0, weights=weights[result.labels == c])
        assert (abs(off) <= 1e-10 * abs(steps).max() + np.spacing(abs(centre))).all()
    assert result.inertia == pytest.approx(own @ weights, rel=1e-9, abs=1e-20)
    assert result.inertia <= min(restart.inertia for restart in result.restarts)


@pytest.mark.parametrize("start", [[0, 3], [0, 1]])
def test_six_points_from_given_centres(start):
    result = fit(SIX, 2, init=SIX[start], refine=False)
    assert result.centres == pytest.approx(np.array([[4, 4], [25, 25]]) / 3)
    assert result.inertia == pytest.approx(8 / 3)
    assert np.array_equal(result.restarts[0].start, SIX[start])


@pytest.mark.parametrize(
    ("X", "least"), [(EIGHT, [308.375, 153.1667, 3.1667, 2.3333]), (LINE, [606, 156, 6, 4.5])]
)
def test_least_inertia_worked_by_hand(X, least):
    assert [fit(X, k).inertia for k in range(1, 5)] == pytest.approx(least, abs=1e-4)


def test_refinement_leaves_the_optimum_where_lloyd_sticks():
    assert fit(BOX, 2, init=BOX[:2], refine=False).inertia == 36
    refined = fit(BOX, 2, init=BOX[:2])
    assert (refined.inertia, refined.restarts[0].inertia) == (4, 36)


def test_replay_shows_each_step():
    steps = replay(SIX, SIX[:2])
    assert np.array_equal(steps[0].centres, SIX[:2])
    assert steps[0].labels.tolist() == [0, 1, 0, 1, 1, 1]
    assert steps[1].centres.tolist() == [[1.5, 1], [6.5, 6.75]]
    assert [step.moved for step in steps] == [0, 1, 0]
    assert steps[-1].inertia == pytest.approx(8 / 3)
    assert len(replay(SIX, SIX[:2], max_steps=1)) == 2


def test_replay_of_a_small_table_ends_where_its_restart_did():
    X = groups(1200, 2)
    for restart in fit(X, 7, restarts=4).restarts:
        assert replay(X, restart.start, max_steps=500)[-1].centres == pytest.approx(restart.centres)


@pytest.mark.parametrize(("n", "d", "k"), [(300, 1, 3), (2000, 7, 9), (20_000, 3, 6), (200, 2000, 4)])
def test_given_centres_end_where_scikit_learn_does(n, d, k):
    X = groups(n, d)
    weights = np.random.default_rng(1).uniform(0.1, 3, n)
    theirs = KMeans(k, init=X[:k], n_init=1, tol=0, max_iter=2000).fit(X, sample_weight=weights)
    ours = fit(X, k, init=X[:k], weights=weights, refine=False)
    assert ours.restarts[0].centres == pytest.approx(theirs.cluster_centers_)
    assert ours.restarts[0].iterations == theirs.n_iter_
    assert ours.inertia == pytest.approx(theirs.inertia_)


@pytest.mark.parametrize("init", ["k-means++", "random"])
@pytest.mark.parametrize(
    ("n", "d", "k"), [(33, 1, 1), (500, 3, 120), (9000, 2, 7), (70_000, 5, 8), (30_000, 2, 100)]
)
def test_promises_hold(n, d, k, init):
    X = groups(n, d)
    check(X, fit(X, k, init=init, restarts=2), k)


@given(
    arrays(float, st.tuples(st.integers(1, 40), st.integers(1, 3)), elements=st.integers(-3, 3)), st.data()
)
def test_promises_hold_among_ties(X, data):
    k = data.draw(st.integers(1, len(np.unique(X, axis=0))))
    check(X, fit(X, k, restarts=1, refine=data.draw(st.booleans())), k)


@pytest.mark.parametrize("n", SIZES)
def test_restarts_are_independent_and_finished_on_all_rows(n):
    X = groups(n, 4)
    restarts = fit(X, 8).restarts
    assert len({restart.start.tobytes() for restart in restarts}) == 10
    for restart, alone in zip(restarts, fit(X, 8, restarts=3, refine=False).restarts, strict=False):
        assert np.array_equal(restart.centres, alone.centres)
    for restart in restarts:
        squares = cdist(X, restart.centres, "sqeuclidean")
        means = [X[squares.argmin(axis=1) == c].mean(axis=0) for c in range(8)]
        assert restart.centres == pytest.approx(np.array(means), abs=1e-9)
        assert restart.inertia == pytest.approx(squares.min(axis=1).sum(), rel=1e-10)


def test_restarts_that_meet_share_a_true_end_in_their_own_order():
    X = groups(80_000, 3, apart=8)
    restarts = fit(X, 5, init="random", restarts=12).restarts
    alone = fit(X, 5, init="random", restarts=5).restarts
    assert [r.centres.tobytes() for r in alone] == [r.centres.tobytes() for r in restarts[:5]]
    ends = {np.sort(restart.centres, axis=0).tobytes() for restart in restarts}
    assert 1 < len(ends) < len({restart.centres.tobytes() for restart in restarts})
    for restart in restarts:
        labels, squares = assign(X, restart.centres)
        means = [X[labels == c].mean(axis=0) for c in range(5)]
        assert restart.centres == pytest.approx(np.array(means), abs=1e-9)
        assert restart.inertia == pytest.approx(squares.sum(), rel=1e-10)
    X = np.arange(4)[:, None].repeat(20_000, axis=0) * 1e3 + X
    for restart in fit(X, 4).restarts:
        assert assign(restart.start, restart.centres)[0].tolist() == [0, 1, 2, 3]


def test_runs_have_not_met_while_a_small_cluster_differs():
    labels = np.repeat([0, 1, 2], [5000, 5000, 20])
    others = (labels + 1) % 3
    others[:10] = 2
    assert twins(labels, others, 3).tolist() == [1, 2, 0]
    others[10:15] = 0
    assert twins(labels, others, 3) is None


def test_a_large_table_is_no_worse_than_scikit_learn():
    X = groups(30_000, 4, apart=1.5)
    for k in (3, 6, 9):
        assert fit(X, k).inertia <= 1.0001 * KMeans(k, n_init=10, random_state=0).fit(X).inertia_


@pytest.mark.parametrize("n", [*SIZES, 80_000])
def test_the_result_is_the_same_on_any_number_of_threads(n, monkeypatch):
    X, results = groups(n, 40), []
    for threads in ("1", "2", "5"):
        monkeypatch.setenv("SEGMENTATION_THREADS", threads)
        result = fit(X, 7, restarts=4, seed=3)
        results.append(
            (result.centres.tobytes(), result.labels.tobytes(), [r.inertia for r in result.restarts])
        )
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize("distance", [60, 200, 1e6])
@pytest.mark.parametrize("seed", range(3))
def test_twelve_far_rows_beside_120_000_are_found(distance, seed):
    # At 60 they lower inertia by 43,000, and one more centre in a large group by 38,000.
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(120_012, 2))
    X[:60_000, 0] -= 30
    X[-12:, 1] += distance
    result = fit(X, 3, seed=seed)
    assert np.flatnonzero(result.labels == 2).tolist() == list(range(120_000, 120_012))


@pytest.mark.parametrize("n", SIZES)
@pytest.mark.parametrize("spread", [1, 1e-4])
def test_data_far_from_zero(n, spread):
    X = groups(n, 3, apart=6) * spread + 1e9
    result = fit(X, 5)
    check(X, result, 5)
    assert adjusted_rand_score(result.labels, fit(X - 1e9, 5).labels) > 0.999


@pytest.mark.parametrize("n", SIZES)
def test_tight_groups_far_apart(n):
    group = np.arange(n) % 4
    X = np.array([[0, 0], [0, 30], [1e10, 0], [1e10, 30]])[group] + np.random.default_rng(0).normal(
        size=(n, 2)
    )
    result = fit(X, 4, refine=False)
    check(X, result, 4)
    assert adjusted_rand_score(result.labels, group) == 1


@pytest.mark.parametrize("n", SIZES)
@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_mostly_duplicates(n, init):
    X = np.full((n, 2), 0.1)
    X[n // 2 : n // 2 + 5] += np.arange(1, 6)[:, None] * 0.7
    result = fit(X, 6, init=init)
    assert result.inertia == 0
    assert np.bincount(result.labels).tolist() == [n - 5, 1, 1, 1, 1, 1]
    check(X, fit(X, 4, init=init), 4)


@pytest.mark.parametrize("n", SIZES)
@pytest.mark.parametrize("outlier", [9_999_999, 1e30])
def test_one_wild_value_costs_no_precision(n, outlier):
    X = groups(n, 2)
    X[7, 0] = outlier
    check(X, fit(X, 4, restarts=2), 4)
    check(X, fit(X, 4, init=X[:4], refine=False), 4)


@pytest.mark.parametrize("unit", [1e-100, 1e100])
def test_the_unit_does_not_matter(unit):
    X = groups(500, 3, apart=5)
    assert np.array_equal(fit(X * unit, 5).labels, fit(X, 5).labels)


def test_an_empty_cluster_is_reseeded():
    check(EIGHT, fit(EIGHT, 3, init=np.array([[0.0, 0], [0, 0], [1e6, 1e6]]), refine=False), 3)


@pytest.mark.parametrize("n", SIZES)
def test_weights_count_like_repeated_rows(n):
    X = groups(n, 3, apart=4)
    weights = np.random.default_rng(0).poisson(1.0, n)
    X[np.argmin(weights)] = 1e6
    result = fit(X, 5, weights=weights)
    check(X, result, 5, weights)
    assert result.inertia == pytest.approx(fit(np.repeat(X, weights, axis=0), 5).inertia)


def test_inertia_does_not_exceed_the_previous_fit():
    X = np.vstack([BOX * [100, 1], [[300, 1]]])
    previous = fit(X, 3)
    stuck = np.array([[0.0, 0], [0, 2], [450, 1], [1e5, 0]])
    assert fit(X, 4, init=stuck, refine=False, previous=previous).inertia <= previous.inertia
    X, previous, rises = groups(300, 2, apart=30), None, 0
    for k in range(1, 25):
        options = {"restarts": 1, "init": "random", "refine": False}
        result = fit(X, k, previous=previous, **options)
        check(X, result, k)
        if isinstance(previous, Fit):
            assert result.inertia <= previous.inertia
            rises += fit(X, k, **options).inertia > previous.inertia
        previous = result
    assert rises, "the sweep never needed the previous fit"


def test_a_fit_can_be_cancelled():
    watcher = progress.Watcher(lambda step, done: None)
    watcher.stop.set()
    with progress.watching(watcher), pytest.raises(progress.Cancelled):
        fit(SIX, 2)


@pytest.mark.parametrize(
    ("X", "k", "options", "message"),
    [
        (np.repeat(BOX, 3, axis=0), 5, {}, "at most 4 segments"),
        (np.ones((9, 2)), 2, {}, "at most 1 segment\\."),
        (BOX, 3, {"weights": [1, 0, 0, 1]}, "at most 2 segments"),
        (BOX, 0, {}, "number of segments"),
        (BOX, 2.5, {}, "number of segments"),
        (BOX, 2, {"restarts": 0}, "number of restarts"),
        (BOX, 2, {"init": "best"}, "no start called"),
        (BOX, 2, {"init": BOX[:3]}, "2 rows of 2"),
        (BOX, 2, {"weights": [1, 1]}, "4 weights"),
        (BOX, 2, {"weights": [1, -1, 1, 1]}, "not negative"),
        (BOX[:0], 1, {}, "at least one row"),
        (BOX * 1e200, 2, {}, "rescale"),
    ],
)
def test_bad_requests_are_explained(X, k, options, message):
    with pytest.raises(SegmentationError, match=message):
        fit(X, k, **options)
