import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import stats

import segmentation as sg
from segmentation.description.crosstabs import OTHER
from segmentation.evaluation import significance
from segmentation.export.report import report
from segmentation.figures.crosstabs import CHAPTER


def grouped(sizes, seed=0):
    """Groups far apart on x and y, largest first, with uneven weights."""
    rng, group = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    x, y = 50 * group + rng.normal(size=(2, group.size))
    return pd.DataFrame({"x": x, "y": y, "w": rng.lognormal(0, 0.6, group.size)}), group, rng


def fitted(frame, k, **settings):
    settings = {"features": ["x", "y"], "row_weight": "w", "cap": False} | settings
    return sg.analyze(frame, k_max=max(2, k), restarts=2, **settings).at(k)


def by_column(result):
    return result.crosstabs.drop_duplicates("column").set_index("column")


def test_rao_scott_as_r_gives_it(reference):
    result = sg.analyze(reference / "surveys/weighted_table.csv", ["sex"], row_weight="samp_wgt").at(2)
    found = by_column(result).loc["educ", ["f", "df", "df_error", "p"]]
    assert found.tolist() == pytest.approx([1.185537, 4.983032, 4589.372, 0.313544], rel=1e-6, abs=1e-6)


def test_without_weights_the_tests_are_pearsons_and_welchs():
    frame, group, rng = grouped([900, 700, 500])
    frame["shop"] = rng.choice(list("abcd"), group.size)
    frame["age"] = rng.normal(40 + 0.5 * group, 9)
    found = by_column(fitted(frame.drop(columns="w"), 3, row_weight=None))
    counts = pd.crosstab(frame["shop"], group)
    assert found["f"]["shop"] * 6 == pytest.approx(stats.chi2_contingency(counts).statistic, rel=1e-3)
    assert found["effect"]["shop"] == pytest.approx(stats.contingency.association(counts))
    welch = stats.f_oneway(*(ages for _, ages in frame["age"].groupby(group)), equal_var=False)
    assert found["f"]["age"] == pytest.approx(welch.statistic, rel=2e-3)


@pytest.fixture(scope="module")
def people():
    frame, group, rng = grouped([300, 200, 100])
    frame["income"] = np.where(rng.random(600) < 0.1, np.nan, rng.normal(50 + 20 * (group == 2), 9))
    frame["owns"] = rng.random(600) < 0.2 + 0.3 * (group == 1)
    frame["town"] = np.where(group == 0, "Ash", rng.choice(["Ash", "Birch", "Cedar"], 600))
    frame.loc[595:, "town"] = ["SECRET farm"] * 4 + ["SECRET hut"]
    frame["balance"] = rng.normal(0, 1, 600)
    frame["visits"] = np.array(["Never", "Rarely", "Sometimes", "Often", "Always"])[
        rng.integers(0, 3, 600) + group
    ]
    frame["customer_id"] = np.arange(600)
    return frame, fitted(frame, 3)


def test_values_and_indexes_are_weighted_and_marks_point_the_right_way(people):
    frame, result = people
    frame, found = frame.assign(segment=result.rows["segment"]), result.crosstabs
    scores = frame["visits"].map({"Never": 1, "Rarely": 2, "Sometimes": 3, "Often": 4, "Always": 5})
    for column, level, values in [
        ("income", "", frame["income"]),
        ("owns", "yes", frame["owns"]),
        ("town", "Birch", frame["town"] == "Birch"),
        ("town", OTHER, frame["town"] == "SECRET hut"),
        ("visits", "", scores),
        ("visits", "Top two: Often or Always", scores >= 4),
        ("visits", "Never", scores == 1),
    ]:
        line, weights = found[(found["column"] == column) & (found["level"].fillna("") == level)], frame["w"]
        sums = (
            pd.DataFrame({"a": values * weights, "b": values.notna() * weights})
            .groupby(frame["segment"])
            .sum()
        )
        assert line["value"].tolist() == pytest.approx((sums["a"] / sums["b"]).tolist())
        assert line["overall"].tolist() == pytest.approx([sums["a"].sum() / sums["b"].sum()] * 3)
    income = found[found["column"] == "income"]
    assert income["index"].tolist() == pytest.approx((100 * income["value"] / income["overall"]).tolist())
    assert income["mark"].tolist() == [-1, -1, 1]
    columns = by_column(result)
    assert set(columns.index) == {"income", "owns", "town", "balance", "visits"}
    assert (columns.index[-1], columns["differs"].sum()) == ("balance", 4)
    assert columns["effect"].is_monotonic_decreasing
    assert np.isnan(columns["index"]["balance"])


def test_the_unit_of_the_weights_changes_nothing_and_whole_weights_repeat_rows(people):
    frame, result = people
    pd.testing.assert_frame_equal(fitted(frame.assign(w=frame["w"] * 977), 3).crosstabs, result.crosstabs)
    frame = frame[:595].assign(w=np.arange(595) % 3 + 1)
    repeated = frame.loc[frame.index.repeat(frame["w"])].drop(columns="w")
    a, b = fitted(frame, 3).crosstabs, fitted(repeated, 3, row_weight=None).crosstabs
    estimates = ["column", "level", "segment", "value", "overall", "index", "effect"]
    pd.testing.assert_frame_equal(a[estimates], b[estimates])


@pytest.mark.parametrize("sizes", [[400, 300, 200, 100], [300, 150, 12, 3]])
def test_unrelated_columns_are_seldom_said_to_differ(sizes):
    frame, group, rng = grouped(sizes)
    n, steep = group.size, 1 / np.arange(1, 31) ** 1.3
    kinds = {
        "even": lambda: rng.choice(list("abcd"), n),
        "steep": lambda: rng.choice([f"level {at}" for at in range(30)], n, p=steep / steep.sum()),
        "flag": lambda: rng.random(n) < 0.2,
        "bell": lambda: rng.normal(size=n),
        "tail": lambda: rng.lognormal(0, 0.8, n),
    }
    noise = pd.DataFrame({f"{kind} {at}x": draw() for kind, draw in kinds.items() for at in range(80)})
    found = by_column(fitted(frame.join(noise), 4))
    assert len(found) == 400
    assert 0.025 <= (found["p"] < 0.05).mean() <= 0.075
    assert found["differs"].sum() <= 1


def test_a_tiny_segment_with_a_level_of_its_own_is_found():
    frame, group, rng = grouped([600, 400, 8])
    frame["trade"] = np.where(group == 2, "dealer", rng.choice(["home", "office"], group.size))
    found = fitted(frame, 3).crosstabs
    assert found.query("level == 'dealer' and segment == 3")["mark"].tolist() == [1]


def test_false_discoveries_are_counted_as_scipy_counts_them():
    p = np.random.default_rng(0).random(200) ** 4
    found = significance.discoveries(np.append(p, np.nan))
    assert found.tolist() == [*(stats.false_discovery_control(p) <= 0.05), False]


def test_nothing_that_made_a_feature_or_is_made_from_one_is_tested():
    frame, _, rng = grouped([100, 80])
    frame = frame.assign(a=frame.pop("y"), b=rng.normal(size=180), other=rng.normal(size=180))
    derive = {"half": "a / 2", "y": "half + b", "twice": "x * 2", "free": "other + 1"}
    assert set(fitted(frame, 2, derive=derive).crosstabs["column"]) == {"other", "free"}


@pytest.mark.parametrize("k", [1, 3])
def test_columns_that_cannot_be_tested_stop_nothing(k):
    frame, group, rng = grouped([60, 40, 1])
    frame["asked of some"] = np.where(group == 0, rng.normal(size=101), np.nan)
    frame["said by some"] = np.where(group == 1, rng.choice(["a", "b"], 101), None)
    frame["store code"] = rng.choice([10, 20, 30], 101)
    result = fitted(frame, k)
    found = by_column(result)
    assert found["p"][["asked of some", "said by some"]].isna().all()
    assert set(result.crosstabs.query("column == 'store code'")["level"]) == {"10", "20", "30"}
    assert all(section.blocks(result) is not None for section in CHAPTER.sections)
    json.dumps(result.summary(), allow_nan=False)


def test_the_report_names_no_rare_level_and_the_workbook_has_numbers(people, tmp_path):
    result = people[1]
    page = report(result)
    assert "Birch" in page
    assert "No sure difference in balance" in page
    assert "SECRET" not in page
    sg.save(result, tmp_path, format="xlsx")
    rows = {
        row[0]: row
        for row in reversed(list(openpyxl.load_workbook(tmp_path / "segments.xlsx")["Crosstabs"].values))
    }
    income = result.crosstabs.query("column == 'income'")
    expected = [income["effect"].iloc[0], income["p"].iloc[0], *income["value"], income["overall"].iloc[0]]
    assert rows["income: mean"][1:] == pytest.approx(expected)
    assert "SECRET farm" in rows


def test_the_reference_files(reference):
    campaign = sg.analyze(reference / "business/marketing_campaign.csv", k_max=3).at(3)
    assert by_column(campaign)["differs"]["Response"]
    page = report(sg.analyze(reference / "business/mcdonalds.csv", k_max=4).at(4))
    assert all(words in page for words in (">Age: mean<", ">Gender<", ">Female<"))
