import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

import segmentation as sg
from segmentation.evaluation.baseline import best_column_rule
from segmentation.evaluation.labels import LabelCheck, wilson
from segmentation.features.encoders.category import CategoryVariable
from segmentation.features.encoders.number import NumberVariable
from segmentation.features.target import make_label


def label_of(values, seed=0):
    return make_label("y", ("no", "yes"), 1, np.asarray(values, float), seed)


def check_of(*clusters):
    """From each cluster's size and number of positives."""
    values = np.concatenate([np.arange(size) < hits for size, hits in clusters])
    labels = np.repeat(np.arange(len(clusters)), [size for size, _ in clusters])
    return LabelCheck.of(label_of(values), labels, len(clusters), 0)


def test_worked_figures():
    check = check_of((355, 73), (745, 66))
    s, nobody = check.clusters[0], check.score([])
    assert (s.precision, s.recall, s.f1, s.error) == pytest.approx((0.2056, 0.5252, 0.2955, 0.3164), abs=5e-5)
    assert (s.lift, *s.precision_interval) == pytest.approx((1.627, 0.167, 0.251), abs=5e-4)
    assert (s.false_alarms, s.missed, s.cleared) == (282, 66, 679)
    assert (s.at_random().precision, nobody.error, nobody.recall) == pytest.approx(
        (0.1264, 0.1264, 0), abs=5e-5
    )
    assert (check.is_telling, check.best, check.best_flagged()) == (True, 0, [0])


@pytest.mark.parametrize(("hits", "trials"), [(0, 1), (0, 50), (3, 10), (50, 50), (4_000, 1_000_000)])
def test_wilson_is_scipys(hits, trials):
    expected = stats.binomtest(hits, trials).proportion_ci(method="wilson")
    assert wilson(hits, trials) == pytest.approx(tuple(expected), abs=1e-7)


def test_the_p_value_is_near_chi_squares():
    expected = stats.chi2_contingency([[60, 440], [45, 455], [70, 430]]).pvalue
    assert check_of((500, 60), (500, 45), (500, 70)).p_value == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize("n_flagged", [None, 2])
def test_cross_validation_by_a_plain_loop(n_flagged):
    rng = np.random.default_rng(1)
    labels = rng.integers(6, size=500)
    y = rng.random(500) < 0.1 + 0.03 * labels
    label, flagged = label_of(y), np.zeros(500, bool)
    assert np.ptp(np.bincount(label.folds[y])) <= 1
    for fold in range(5):
        seen = label.folds != fold
        order = pd.Series(y[seen]).groupby(labels[seen]).mean().sort_values(ascending=False).index
        f1 = [metrics.f1_score(y[seen], np.isin(labels[seen], order[:n])) for n in range(1, 6)]
        flagged[~seen] = np.isin(labels[~seen], order[: n_flagged or np.argmax(f1) + 1])
    found = LabelCheck.of(label, labels, 6, 0).cross_validated(n_flagged)
    expected = metrics.precision_recall_fscore_support(y, flagged, average="binary")[:3]
    assert (found.precision, found.recall, found.f1) == pytest.approx(expected)


@pytest.mark.parametrize(("n", "positives", "k"), [(60, 4, 3), (1_100, 139, 6)])
def test_a_shuffled_label_is_not_telling(n, positives, k):
    rng = np.random.default_rng(0)
    labels = rng.choice(k, n, p=rng.dirichlet(np.ones(k)))
    shuffled = (label_of(rng.permutation(n) < positives) for _ in range(200))
    assert sum(LabelCheck.of(label, labels, k, seed).is_telling for seed, label in enumerate(shuffled)) <= 10


def test_a_difference_must_matter_for_one_class_or_the_other():
    slight = check_of((100_000, 50_000), (100_000, 52_000))
    assert slight.p_value < 0.01 and not slight.is_telling
    assert check_of((1_000, 990), (1_000, 900)).is_telling


def test_the_best_cluster_is_neither_a_lucky_few_nor_below_average():
    assert check_of((2, 1), (400, 120), (600, 30)).best == 1
    assert check_of((10_000, 1_000), (30, 5)).best == 1


def test_an_empty_cluster_is_no_reason_to_flag_all_the_others():
    check = check_of((10, 9), (0, 0), (10, 8))
    assert check.best_flagged() == [0]
    assert [score.flagged for score in check.curve()] == [10, 20, 20]


def test_the_single_column_rule_is_the_best_of_all_thresholds_and_levels():
    rng = np.random.default_rng(2)
    x, level = rng.normal(size=300).round(2), rng.integers(3, size=300)
    y = rng.random(300) < 0.1 + 0.5 * (x > 0.5) + 0.1 * (level == 1)
    x[:20] = np.nan
    rules = {f"x over {t:g}": x > t for t in np.unique(x[20:])[:-1]}
    rules = {f"x up to {t:g}": x <= t for t in np.unique(x[20:])[:-1]} | rules
    rules |= {f"c is {name}": level == code for code, name in enumerate("abc")}

    def best(rows):
        return max(rules, key=lambda r: (rules[r] & y)[rows].sum() / (rules[r][rows].sum() + y[rows].sum()))

    label = label_of(y)
    variables = [NumberVariable("x", x), CategoryVariable("c", 1.0 * level, levels=("a", "b", "c"))]
    found = best_column_rule(label, variables, np.arange(300))
    assert found.text == best(slice(None))
    assert found.score.f1 == pytest.approx(metrics.f1_score(y, rules[found.text]))
    unseen = np.choose(label.folds, [rules[best(label.folds != fold)] for fold in range(5)])
    assert found.cross_validated.f1 == pytest.approx(metrics.f1_score(y, unseen))


def test_the_single_column_rule_finds_a_rare_label_in_a_tail():
    x = np.arange(100_000.0)
    variables = [NumberVariable("blank", x * np.nan), NumberVariable("x", x)]
    assert best_column_rule(label_of(x >= 99_970), variables, np.arange(x.size)).score.f1 > 0.95


def result_with(label):
    x = np.random.default_rng(0).normal(size=(200, 2)) + np.repeat([0, 8], 100)[:, None]
    return sg.analyze(pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": label}), label="y", k_max=2).at(2)


def test_rows_without_a_label_are_left_out_and_counted():
    label = result_with([None] * 100 + ["fraud"] * 30 + ["fine"] * 70).summary()["label"]
    assert (label["rows"], label["rows_without_label"], label["base_rate"]) == (100, 100, 0.3)
    assert not label["telling"]


@pytest.mark.parametrize("only", ["yes", "no", "closed"])
def test_one_class_explains_itself(only):
    summary = result_with([only] * 200).summary()
    assert "nothing to compare" in summary["findings"]["label"]
    assert (summary["label"]["ari"], summary["label"]["telling"]) == (0, False)


def test_many_classes():
    classes = [f"c{row // 2}" for row in range(200)]
    result = result_with(classes)
    assert result.summary()["label"]["ari"] == pytest.approx(
        metrics.adjusted_rand_score(classes, result.rows["segment"])
    )


def shoppers():
    rng = np.random.default_rng(0)
    group = np.arange(300) % 3
    table = pd.DataFrame(rng.normal(size=(300, 2)) + 6 * np.eye(3)[group, :2], columns=["a", "b"])
    return table, group


@pytest.mark.parametrize("stray", ["unknown", "fraud"])
def test_the_positive_class_is_one_that_segmented_rows_have(stray):
    table, group = shoppers()
    table["status"] = np.where(group == 2, "closed", "open")
    table.loc[300] = [np.nan, np.nan, stray]
    found = sg.analyze(table, label="status", k_max=3).at(3).summary()["label"]
    assert (found["positive"], found["base_rate"]) == ("closed", pytest.approx(1 / 3))


def test_the_finding_says_when_one_column_does_as_well():
    table, group = shoppers()
    alone, both = (
        sg.analyze(table.assign(churn=group == g), label="churn", k_max=3).at(3).finding("label")
        for g in (0, 2)
    )
    assert 'One column alone does as well: "a over ' in alone
    assert "column" not in both
