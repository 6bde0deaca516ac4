import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs

import segmentation as sg
from segmentation.evaluation.borders import Border, Spread, deepest_valley, measure_borders
from segmentation.evaluation.ties import spread_ties
from segmentation.evaluation.verdict import Verdict


def cloud(rng, n, d):
    return (rng.normal(size=(n, d)) + rng.normal(size=(n, 1))) / np.sqrt(2)


STRUCTURELESS = {
    "Gaussian": lambda rng, n, d: rng.normal(size=(n, d)),
    "correlated": cloud,
    "uniform": lambda rng, n, d: rng.random((n, d)),
    "log-normal": lambda rng, n, d: np.exp(cloud(rng, n, d)),
    "Likert": lambda rng, n, d: np.round(3 + 1.1 * cloud(rng, n, d)).clip(1, 5),
    "counts": lambda rng, n, d: rng.poisson(6, (n, d)),
}


def analyze(X, **options):
    return sg.analyze(pd.DataFrame(X).add_prefix("x"), **options)


@pytest.mark.parametrize("name", STRUCTURELESS)
@pytest.mark.parametrize(("n", "d"), [(100, 6), (1_000, 2), (9_000, 3)])
def test_structureless_tables_are_slices_without_shapes(name, n, d):
    analysis = analyze(STRUCTURELESS[name](np.random.default_rng(n), n, d), k_max=4)
    assert {analysis.at(k).verdict for k in (2, 3, 4)} == {"slices"}
    assert not analysis.at(2).evidence.dbscan().has_shapes


def test_yes_no_answers_from_one_opinion_are_slices():
    answers = 1 * (cloud(np.random.default_rng(0), 1_500, 8) > 0)
    assert analyze(answers, k_max=2).at(2).verdict == "slices"


@pytest.mark.parametrize(("gap", "verdict"), [(3.6, "overlapping"), (8, "distinct")])
def test_real_groups(gap, verdict):
    X = make_blobs(1_000, centers=np.eye(4)[:3] * gap / np.sqrt(2), random_state=0)[0]
    result = analyze(X[:, :3], k_max=5).at()
    assert (result.k, result.verdict) == (3, verdict)


def test_groups_that_differ_in_one_column_are_real():
    X = make_blobs(3_000, centers=[[0, 0], [3.7, 0]], random_state=0)[0]
    assert analyze(X, k_max=2).at(2).verdict == "overlapping"


def test_two_overlapping_groups_are_not_skipped():
    result = analyze(make_blobs(2_000, centers=[[0, 0], [2.8, 2.8]], random_state=0)[0], k_max=4).at()
    assert (result.k, result.verdict) == (2, "overlapping")


def verdicts(table, ks, **options):
    analysis = sg.analyze(table, list(table), k_max=2, **options)
    return {analysis.at(k).verdict for k in ks}


def levels(rng, n, shares):
    return rng.choice(list("ABCDEF")[: len(shares)], n, p=shares)


@pytest.mark.parametrize("n", [300, 3_000])
@pytest.mark.parametrize("shares", [[1 / 3] * 3, [0.46, 0.46, 0.04, 0.04]])
def test_unrelated_categories_are_slices_alone_and_beside_numbers(n, shares):
    rng = np.random.default_rng(n)
    table = pd.DataFrame({"a": levels(rng, n, shares), "b": levels(rng, n, shares)})
    assert verdicts(table, range(2, 10)) == {"slices"}
    answers = pd.Series(rng.choice(["yes", "no", None], n, p=[0.48, 0.48, 0.04]))
    assert verdicts(table.assign(age=rng.normal(40, 9, n).round(), owns=answers), range(2, 11)) == {"slices"}


def test_categories_that_go_together_are_groups():
    rng = np.random.default_rng(0)
    kind = levels(rng, 900, [1 / 3] * 3)
    table = pd.DataFrame({q: np.where(rng.random(900) < 0.9, kind, rng.permutation(kind)) for q in "uvwxyz"})
    result = sg.analyze(table, list(table), k_max=5).at()
    assert (result.k, result.verdict) == (3, "distinct")


def test_the_log_of_a_column_of_both_signs_makes_no_valley_at_zero():
    profit = np.random.default_rng(0).lognormal(0, 1.2, (5_000, 2)) - 0.8
    assert verdicts(pd.DataFrame(profit).add_prefix("x"), [2, 3, 4], columns={"x0": {"log": "scaled"}}) == {
        "slices"
    }


def test_a_wide_table_of_few_rows_is_not_parted_by_chance():
    assert verdicts(
        pd.DataFrame(np.random.default_rng(0).normal(size=(80, 60))).add_prefix("x"), [2, 3, 5]
    ) == {"slices"}


def test_two_long_groups_are_two_and_distinct():
    right = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        result = analyze(
            np.c_[rng.normal(50, 10, 60), rng.normal(20 + 8 * (np.arange(60) % 2))], k_max=5
        ).at()
        right += (result.k, result.verdict) == (2, "distinct")
    assert right >= 19


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("far", [9, 40])
def test_one_group_stands_apart_from_the_slices_of_a_cloud(seed, far):
    rng = np.random.default_rng(seed)
    result = analyze(np.r_[rng.normal(size=(540, 2)), rng.normal(far, 0.3, (60, 2))], k_max=4).at(4)
    apart = [(s["size"], s["name"]) for s in result.summary()["segments"] if s["stands_apart"]]
    assert (result.verdict, apart) == ("mixed", [(60, result.names[3])])
    assert result.finding("verdict").startswith(
        f'"{apart[0][1]}" stands apart; the other 3 are slices of one cloud.'
    )


@pytest.mark.parametrize(
    ("path", "features", "k", "verdict"),
    [
        ("cases/two_long_groups", None, 2, "distinct"),
        ("cases/gender_dictates", ["age", "gender", "plan"], 7, "slices"),
        ("cases/one_group_apart", None, 4, "mixed"),
        ("business/telco_churn", ["tenure", "MonthlyCharges", "Contract", "InternetService"], 10, "slices"),
    ],
)
def test_reference_cases(reference, path, features, k, verdict):
    assert sg.analyze(reference / f"{path}.csv", features, k_max=2).at(k).verdict == verdict


def test_a_valley_by_hand():
    # 20 rows within a sixteenth of each centre and none in the twelve sixteenths between: of each 20,
    # a flat density would have put 12 / 14 there.
    places = np.repeat([0.01, 0.99], 20)
    valley, sureness = deepest_valley(places, np.ones(40))
    assert (valley, sureness) == pytest.approx((0.25 / 12 / (20.25 / 2), np.sqrt(2 * 20 * np.log(14 / 2))))
    assert deepest_valley(places, np.full(40, 7.0)) == pytest.approx((valley, sureness))
    assert deepest_valley(np.linspace(-1, 2, 4_801), np.ones(4_801)) == pytest.approx((1, 0), abs=0.1)


def test_the_cells_of_an_evenly_filled_square_are_parted_by_plain_cuts():
    X = np.random.default_rng(0).random((8_000, 2))
    borders = measure_borders(
        Spread(X, np.random.default_rng(0)), sg.KMeans(16).fit(X).labels_, np.ones(8_000)
    )
    assert len(borders) >= 24
    assert np.median([border.valley for border in borders]) > 0.8
    assert len(Verdict(16, tuple(borders), 1).groups) == 1


def test_the_verdict_follows_from_the_borders():
    def judged(first, second, stability=1):
        found = Verdict(3, (Border(0, 1, *first), Border(1, 2, *second)), stability)
        return found.answer, found.stands_apart, found.groups

    gap, dip, faint, cut = (0.1, 9), (0.6, 5), (0.6, 2.5), (1.3, -2)
    assert judged(gap, gap) == ("distinct", [True] * 3, [[0], [1], [2]])
    assert judged(gap, cut) == ("mixed", [True, False, False], [[0], [1, 2]])
    assert judged(dip, faint) == ("overlapping", [False] * 3, [[0], [1], [2]])
    assert judged(dip, faint, stability=0.7) == judged(dip, cut) == ("slices", [False] * 3, [[0], [1, 2]])


def test_spreading_fills_steps_but_not_real_gaps():
    X = np.column_stack([np.repeat([1.0, 2, 3, 50, 51], 200), np.arange(1_000)])
    spread = spread_ties(X, np.random.default_rng(0))
    assert np.histogram(spread[:, 0], [0.5, 1.5, 2.5, 4, 49, 51.5])[0].tolist() == [200, 200, 200, 0, 400]
    assert np.diff(np.sort(spread[:600, 0])).max() < 0.1
    assert (spread[:, 1] == X[:, 1]).all()


def heaped(exact, step, rng):
    return np.where(rng.random(exact.shape) < 0.6, np.round(exact / step) * step, exact.round())


PILED = {
    "many zeros": lambda rng, shape: rng.normal(0, 10, shape).clip(0).round(2),
    "capped at both ends": lambda rng, shape: rng.normal(50, 10, shape).clip(42, 58),
    "top-coded": lambda rng, shape: rng.exponential(10, shape).clip(max=15),
    "six or more": lambda rng, shape: rng.geometric(0.2, shape).clip(max=6),
    "round ages": lambda rng, shape: heaped(rng.normal(50, 10, shape), 10, rng),
    "round amounts": lambda rng, shape: heaped(rng.lognormal(4, 0.7, shape), 50, rng),
}


@pytest.mark.parametrize("name", PILED)
@pytest.mark.parametrize("d", [1, 2])
def test_rows_piled_on_a_limit_or_on_round_values_are_no_groups(name, d):
    table = pd.DataFrame(PILED[name](np.random.default_rng(d), (1_500, d))).add_prefix("x")
    assert verdicts(table, range(2, 6)) == {"slices"}


def test_a_pile_with_a_gap_beside_it_is_a_group():
    rng = np.random.default_rng(0)
    result = analyze(rng.normal(100, 10, (600, 2)).round() * (rng.random((600, 1)) < 0.5), k_max=4).at()
    assert (result.k, result.verdict) == (2, "distinct")


def test_clouds_that_are_far_apart_and_cut_are_not_said_to_overlap():
    X = make_blobs([400, 400, 200], centers=[[0, 0], [20, 0], [10, 20]], random_state=0)[0]
    assert "the other 4 make up 2 groups, so some are slices" in analyze(X, k_max=2).at(5).finding("verdict")


def test_one_segment_is_not_praised_for_its_stability():
    assert "raise k" in analyze(np.random.default_rng(0).normal(size=(50, 2))).at(1).finding("stability")
