"""Filters and derived columns, against the same steps in pandas."""

import subprocess
import sys
from datetime import date

import numpy as np
import pandas as pd
import pytest

import segmentation as sg
from segmentation import tables
from segmentation.data import sample_path
from segmentation.features import transforms
from segmentation.features.expressions import editing, syntax, templates
from segmentation.features.transforms.shaping import Shaping

QUICK = {"k_max": 3, "restarts": 2}
SPEND = "spend_groceries + spend_wine + spend_household + spend_deli"


@pytest.fixture(scope="module")
def customers():
    return pd.read_csv(sample_path("customers")).head(400)


@pytest.fixture(scope="module")
def small():
    return pd.DataFrame(
        {
            "a": [7, -3, 0, None, 2],
            "b": [2, 0, 0, 1, None],
            "Unit Price": ["$1,200", "$5", None, "($30)", "$0"],
            "Sepal.Length": [1.5, 2.5, -2.5, 0.125, 4],
            "country": ["UK", "France", None, " UK", "uk"],
            "joined": ["31/01/2024", "01/02/2024", None, "29/02/2024", "13/12/2023"],
            "member": ["Yes", "No", None, "Yes", "No"],
            "zip": ["00417", "10001", "00417", None, "94110"],
        }
    )


def derived(frame, text, **settings):
    return (
        Shaping.fit(tables.read(frame), sg.Recipe(derive={"x": text}, **settings))[1].cells["x"].to_pylist()
    )


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("a / b", [3.5, None, None, None, None]),
        ("A % 2", [1, -1, 0, None, 0]),
        ("ln(a) > 1", [True, None, None, None, False]),
        ("sqrt(a + 2)", [3, None, 2**0.5, None, 2]),
        ("power(1e60, a)", [None, 0, 1, None, None]),
        ('"unit price" + [Unit Price] - `Unit Price`', [1200, 5, None, -30, 0]),
        ("round(Sepal.Length)", [2, 3, -3, 0, 4]),
        ("round(Sepal.Length, 2)", [1.5, 2.5, -2.5, 0.13, 4]),
        ("greatest(a, b)", [7, 0, 0, 1, 2]),
        ("a > 0 OR b > 0", [True, False, False, True, True]),
        ("a > 0 AND b > 0", [True, False, False, None, None]),
        ("NOT (a > 5 AND b > 5)", [True, True, True, True, True]),
        ("country NOT IN ('UK')", [False, True, None, False, True]),
        ("lower(country) = 'uk'", [True, False, None, True, True]),
        ("member = 'yes'", [True, False, None, True, False]),
        ("member + (a > 0)", [2, 0, None, None, 1]),
        ("zip = '00417'", [True, False, True, None, False]),
        ("joined - DATE '2024-01-31'", [0, 1, None, 29, -49]),
        ("date_diff('day', joined, '2024-02-01')", [1, 0, None, -28, 50]),
        ("joined >= '2024-02-01'", [False, True, None, True, False]),
        ("extract(month from joined + 1)", [2, 2, None, 3, 12]),
        ("CASE WHEN a > 0 THEN 'up' WHEN a < 0 THEN 'down' END", ["up", "down", None, None, "up"]),
        ("coalesce(a, b, 9)", [7, -3, 0, 1, 2]),
    ],
)
def test_values_worked_out_by_hand(small, text, wanted):
    assert derived(small, text) == wanted


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("contry = 'UK'", "did you mean country?"),
        ('country = "UK"', "text takes single quotes, as in 'UK'"),
        ("country = France", "text takes single quotes"),
        ("Unit Price > 5", "write [Unit Price]"),
        ("median(a) > 1", 'unknown function "MEDIAN"'),
        ("read_csv('x') > 1", 'unknown function "READ_CSV"'),
        ("a > avg(a)", "one row at a time"),
        ("a IN (SELECT 1)", "has a query"),
        ("a > 1; DROP TABLE t", "second statement"),
        ("a > 1 -- or b", "comment"),
        ("country > 5", "which is text, against the number 5"),
        ("country + 1 > 0", "which is text, where a number is needed"),
        ("joined > 2024-01-01", "DATE '2026-01-31'"),
        ("joined > '01/02/2024'", "year first"),
        ("0 < a < 5", "BETWEEN"),
        ("a = NULL", "IS NULL"),
        ("a + 1", "not a condition"),
        ("a > 1,200", "plainly"),
        ("a > 1 & b > 1", "write AND"),
        ("ELSE 1", "cannot be understood"),
        ("a >", "cannot be understood"),
        ("country = 'UK", "never closed"),
        ("abs(a, b) > 1", "give it 1"),
        ("a + " * 300 + "1 > 0", "too long"),
        ("a > 99", "keeps no row"),
        ("country = 'FRANCE'", 'some have "France"'),
    ],
    ids=lambda text: text[:25],
)
def test_a_faulty_filter_gets_a_sentence(small, text, said):
    with pytest.raises(sg.SegmentationError, match=r"^The filter") as caught:
        sg.analyze(small, where=text)
    assert said in str(caught.value)
    assert caught.value.settings == ("where",)


@pytest.mark.parametrize(
    ("derive", "said"),
    [
        ({"A": "b + 1"}, "already"),
        ({"a": "b + 1"}, "already, with other values"),
        ({"a": "coalesce(a, 0)"}, "another name"),
        ({"x": "y + 1", "y": "a"}, "derive that one first"),
        ({"x": ""}, "is empty"),
    ],
)
def test_a_faulty_column_gets_a_sentence(small, derive, said):
    with pytest.raises(sg.SegmentationError, match=said):
        sg.analyze(small, derive=derive)


def test_a_value_that_means_unknown_is_a_blank():
    frame = pd.DataFrame({"days": [-1, 5, 30, 12, 7, -1], "other": range(6)})
    assert derived(frame, "days + 1") == [None, 6, 31, 13, 8, None]
    assert derived(frame, "days + 1", columns={"days": {"unknown": []}})[0] == 0
    with pytest.raises(sg.SegmentationError, match="write days IS NULL"):
        derived(frame, "days = -1")
    # One that an expression works out is a value.
    population = sg.analyze(frame, ["change"], derive={"change": "other - 1"}).population
    assert population.variable("change").blanks == 0


@pytest.mark.parametrize("seed", range(3))
def test_the_result_is_that_of_the_same_steps_in_pandas(customers, seed):
    rng = np.random.default_rng(seed)
    least, regions = int(rng.integers(1, 4)), list(rng.choice(customers["region"].unique(), 3, replace=False))
    is_kept = (customers["visits"] >= least) & customers["region"].isin(regions) & customers["income"].notna()
    # The rows that are filtered out would change the roles, the caps, the levels and the label's classes.
    frame = customers.assign(
        noise=np.where(is_kept, rng.normal(size=400), np.nan),
        spend_deli=np.where(is_kept, customers["spend_deli"], 1e6),
        responded=customers["responded"].astype(str).where(is_kept, customers["responded"].astype(str)[0]),
        kind=np.where(is_kept, rng.choice(["a", "b"], 400), "c"),
    )
    where = (
        f"visits >= {least} AND region IN ({', '.join(map(syntax.literal, regions))}) AND income IS NOT NULL"
    )
    derive = {"spend": SPEND, "share": "spend / income"}
    ours = sg.analyze(frame, None, "kind", where=where, derive=derive, **QUICK)
    assert {"noise", "share"} <= set(ours.recipe.features)
    assert not {"spend", "income", "spend_wine"} & set(ours.recipe.features)

    by_hand = frame.eval(f"spend = {SPEND}").eval("share = spend / income")[is_kept]
    features = [*ours.recipe.features, "region", "joined", "spend"]
    ours = sg.analyze(frame, features, "kind", where=where, derive=derive, **QUICK).at(3)
    theirs = sg.analyze(by_hand, features, "kind", **QUICK).at(3)
    assert ours.model.preparation == theirs.model.preparation
    assert ours.model.baseline == theirs.model.baseline
    pd.testing.assert_frame_equal(ours.rows[is_kept], theirs.rows)
    pd.testing.assert_frame_equal(ours.segments, theirs.segments)
    pd.testing.assert_frame_equal(ours.profiles, theirs.profiles)
    assert ours.summary()["label"] == theirs.summary()["label"]
    assert ours.rows["segment_note"][~is_kept].str.startswith("Left out: does not meet").all()


def test_what_the_label_is_derived_from_is_not_proposed(customers):
    analysis = sg.analyze(customers, label="rich", derive={"rich": "income > 60000", "log": "ln(income)"})
    assert not {"income", "log"} & set(analysis.recipe.features)


@pytest.fixture(scope="module")
def fitted(customers):
    derive = {"age": "year(current_date) - birth_year", "spend": SPEND, "loyal": "joined < '2020-01-01'"}
    settings = {"derive": derive, "where": "income IS NOT NULL", "today": "2024-06-30", "total": "spend"}
    return sg.analyze(customers, ["age", "spend", "income"], "loyal", **settings, **QUICK).at(3)


def test_a_model_repeats_them(fitted, customers, tmp_path):
    model, wanted = sg.Model.from_json(fitted.model.to_json()), fitted.rows["segment"]
    assert model.assign(customers)["age"].tolist() == (2024 - customers["birth_year"]).tolist()
    # A column that only describes may lack its source, and an export has the derived columns already.
    assert model.assign(customers.drop(columns="joined"))["segment"].equals(wanted)
    assert model.assign(fitted.rows)["segment2"].equals(wanted)
    with pytest.raises(sg.SegmentationError, match=r'no column "spend_wine".*to derive "spend"'):
        model.assign(customers.drop(columns="spend_wine"))
    scored = model.score(customers.assign(income=None))
    assert scored.rows["segment"].isna().all()
    assert {"filtered", "fixed_today"} <= {notice.code for notice in scored.notices}


def test_a_refit_counts_from_its_own_day_and_keeps_the_filter(fitted, customers):
    again = sg.refit(fitted, customers.drop(columns="joined"))
    assert (again.recipe.today, again.recipe.label) == (date.today(), None)
    assert again.sizes.sum() == customers["income"].notna().sum()
    with pytest.raises(sg.SegmentationError, match="income"):
        sg.refit(fitted, customers.drop(columns="income"))


def test_a_later_file_is_read_as_the_fitted_one_was(small):
    derive = {"month": "month(joined)"}
    model = sg.analyze(small, ["month", "Sepal.Length"], derive=derive, **QUICK).at(2).model
    assert model.assign(small.assign(joined="03/04/2024"))["month"].tolist() == [4] * 5


def test_partitions_give_what_one_table_gives(fitted, customers, tmp_path, monkeypatch):
    pytest.importorskip("dask.dataframe")
    for number, (_, part) in enumerate(customers.groupby(np.arange(400) // 150)):
        part.to_parquet(tmp_path / f"{number}.parquet", index=False)
    found = fitted.model.assign(tmp_path).compute()
    for name in ("age", "spend", "loyal", "segment", "segment_note"):
        assert found[name].astype(object).equals(fitted.rows[name].astype(object)), name
    monkeypatch.setattr("segmentation.partitioned.table.SAMPLE_ROWS", 200)
    whole = sg.analyze(tmp_path, recipe=fitted.recipe).at(3)
    placed = whole.model.assign(customers).groupby("segment")
    assert whole.sizes.tolist() == placed.size().tolist()
    assert whole.population.census(whole.model.partition).totals == pytest.approx(
        placed["spend"].sum().tolist()
    )


def test_a_repeat_of_a_row_that_is_filtered_out_counts(customers):
    twice = pd.concat([customers, customers], ignore_index=True).assign(customer_id=range(800))
    result = sg.analyze(twice, where="customer_id >= 100", count_once=True, **QUICK).at(2)
    once = sg.analyze(twice[100:], count_once=True, **QUICK).at(2)
    assert result.rows["segment"][:100].isna().all()
    assert result.rows["segment"][100:].equals(once.rows["segment"])


def test_each_condition_runs_as_soon_as_its_columns_exist():
    rng, n = np.random.default_rng(0), 300
    lines = pd.DataFrame(
        {
            "customer": rng.integers(100, 170, n),
            "date": pd.to_datetime(rng.integers(19000, 19300, n), unit="D"),
            "amount": rng.integers(5, 99, n),
            "country": rng.choice(["UK", "UK", "France"], n),
        }
    )
    settings = {"where": "frequency >= 2 AND country = 'UK'", "derive": {"basket": "monetary / frequency"}}
    result = sg.analyze(lines, ["recency", "basket"], transactions={}, **settings, **QUICK).at(2)
    by_hand = lines[lines["country"] == "UK"].groupby("customer").agg({"amount": "sum", "date": "nunique"})
    assert result.rows["basket"].tolist() == pytest.approx((by_hand["amount"] / by_hand["date"]).tolist())
    assert result.rows["segment"].notna().tolist() == (by_hand["date"] >= 2).tolist()
    skipped = result.population.dataset.skipped["Does not meet country = 'UK'"]
    assert skipped.tolist() == np.flatnonzero(lines["country"] != "UK").tolist()
    summed = result.rows[["customer", "recency", "frequency", "monetary"]]
    for table in (lines, summed):
        assert result.model.assign(table)["segment"].equals(result.rows["segment"])


def test_an_earlier_model_is_compared_by_its_own_definitions(fitted, customers):
    wanted = fitted.rows["segment"]
    for derive in ({}, {"spend": "-spend_wine"}):
        dataset = sg.analyze(customers, derive=derive, where="income > 0").dataset
        dataset = transforms.rederived(fitted.recipe, fitted.model, dataset, sg.Recipe(derive=derive))
        assert fitted.model.place(dataset).frame()["segment"].equals(wanted)


def test_only_what_shapes_a_fit_tells_fits_apart():
    recipe = sg.Recipe(features=["x", "c"], derive={"x": "A + b"}, today="2024-01-01")
    same = recipe.but(derive=recipe.derive | {"y": "current_date - d"}, today="2025-01-01")
    assert same.with_column("d", unknown=[0]).fit_key() == recipe.fit_key()
    others = (
        recipe.but(derive={"x": "a - b"}),
        recipe.but(where="c > 0"),
        recipe.with_column("a", unknown=[0]),
    )
    assert all(other.fit_key() != recipe.fit_key() for other in others)


def test_conditions_come_apart_and_together_as_typed():
    parts = ["a between 1 AND 2", "CASE WHEN a AND b THEN c END", "(a or b)", "x = ' AND '"]
    assert syntax.conditions(" AND ".join(parts)) == parts
    assert syntax.conditions("a AND b OR c") == ["a AND b OR c"]
    assert editing.with_condition(sg.Recipe(where="a OR b"), "c").where == "(a OR b) AND c"


def test_a_renamed_column_keeps_its_uses_and_a_used_one_stays():
    recipe = sg.Recipe(derive={"x": "a", "y": "X + xx + 'x'"}, where="x > 1", features=["x"], total="x")
    renamed = editing.with_derived(recipe.with_column("x", weight=2), "my x", "a", instead_of="x")
    assert renamed.derive == {"my x": "a", "y": "[my x] + xx + 'x'"}
    assert (renamed.where, renamed.features, renamed.total) == ("[my x] > 1", ("my x",), "my x")
    assert renamed.choice("my x").weight == 2
    with pytest.raises(sg.SegmentationError, match='used by "y" and the filter'):
        editing.without_derived(recipe, "x")


@pytest.mark.parametrize(
    "name", ["order", "select", "end", "null", "current_date", "2nd", 'a "b"', "Größe", "a.b", "w [kg]"]
)
def test_templates_write_any_name_and_know_their_own_work(name):
    frame = pd.DataFrame({name: [1.5, -2.5, 7], "word": ["it's", "b", "c"]})
    table = tables.read(frame).columns
    for template, wanted in (
        (templates.Template(how="range", columns=[name], low="-3", high="2"), [True, True, False]),
        (templates.Template(how="levels", columns=["word"], levels=["it's", "c"]), [True, False, True]),
    ):
        assert derived(frame, text := template.expression(table)) == wanted
        assert templates.recognised(text, table, templates.CONDITIONS) == template


def test_a_preview_tells_what_would_come_of_a_draft(small):
    table, recipe = tables.read(small), sg.Recipe(derive={"x": "a / b"}, where="a <> 0")
    assert editing.preview(table, recipe).text == "The filter keeps 3 of 5 rows (60%)."
    assert editing.preview(table, recipe, name="x").text.endswith("From 3.5 to 3.5. Blank in 2 of 3 rows.")
    broken = recipe.but(derive={"bad": "nothing + 1", **recipe.derive})
    assert "Blank in 4 of 5" in editing.preview(table, editing.alone(broken, name="x"), name="x").text


def test_sqlglot_is_not_loaded_without_an_expression():
    code = (
        "import sys, segmentation as sg; from segmentation.data import sample_path;"
        "sg.analyze(sample_path('phones')).recipe.for_new_table([]).fit_key();"
        "assert 'sqlglot' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_ratio_of_measures_leaves_them_the_proposed_features():
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2026-01-01") + pd.to_timedelta(rng.integers(0, 90, 200), "D")
    orders = {"customer_id": rng.integers(100, 160, 200), "date": days, "amount": rng.gamma(2, 30, 200)}
    analysis = sg.analyze(pd.DataFrame(orders), transactions={}, derive={"basket": "monetary / frequency"})
    assert analysis.recipe.features == ("recency", "frequency", "monetary")
    assert not analysis.columns["reason"].str.contains("choice|chosen").any()
