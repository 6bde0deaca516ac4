import numpy as np
import pandas as pd
import pytest

import segmentation as sg

RNG = np.random.default_rng(0)
N = 200
BASE = {"a": RNG.normal(size=N), "b": RNG.normal(size=N)}


def role_of(name, values):
    return sg.analyze(pd.DataFrame(BASE | {name: values})).population.roles[name].name


@pytest.mark.parametrize(
    "name",
    [
        "Auction_ID",
        "CustomerID",
        "ID#",
        "id",
        "userid",
        "InvoiceNo",
        "Order #",
        "SKU",
        "Customer",
        "Loan Number",
        "Mobile",
        "index",
        "Unnamed: 0",
        "Kundennummer",
        "Barcode",
        "Loyalty Card",
        "respondent",
    ],
)
def test_ids_by_name(name):
    assert role_of(name, RNG.integers(1, 90, N)) == "id"


@pytest.mark.parametrize(
    "name",
    [
        "paid",
        "grid",
        "bid",
        "No of rooms",
        "# of visits",
        "NumPurchases",
        "calls per day",
        "year",
        "days",
        "sku_count",
        "distinct_sku",
        "Orders #",
        "Children No",
        "purchases_in_store",
        "Code reviews",
        "Barcode scans",
    ],
)
def test_measurements_that_sound_like_ids_or_dates(name):
    assert role_of(name, RNG.integers(1, 25, N)) == "feature"


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("n", RNG.permutation(N) + 1, "id"),
        ("n", [f"{i:06d}" for i in RNG.integers(1, 5000, N)], "id"),
        ("n", RNG.choice(100_000, N, replace=False), "feature"),
        ("Region", RNG.integers(1, 4, N), "descriptor"),
        ("zip_code", RNG.integers(10_000, 99_999, N), "descriptor"),
        ("order_month", RNG.integers(1, 13, N), "descriptor"),
        ("kids", RNG.integers(0, 3, N), "feature"),
        ("n", np.where(np.arange(N) < 190, 0, np.arange(N)), "descriptor"),
        ("n", np.where(np.arange(N) < 61, np.nan, RNG.normal(size=N)), "descriptor"),
        ("n", np.where(np.arange(N) < 59, np.nan, RNG.normal(size=N)), "feature"),
        ("n", RNG.choice([3, 7], N), "descriptor"),
        ("n", RNG.choice(["red", "blue", "green"], N), "descriptor"),
        ("n", [f"some words {i}" for i in range(N)], "ignored"),
        ("SKU weight", RNG.random(N), "feature"),
        ("contact", [f"person{i}@example.com" for i in RNG.integers(30, size=N)], "id"),
        ("Customer Name", [f"Person {i}" for i in RNG.integers(30, size=N)], "id"),
        ("Product Name", [f"Product {i}" for i in RNG.integers(30, size=N)], "descriptor"),
        ("Billing Name", [f"Person {i}" for i in RNG.integers(5, size=N)], "id"),
        ("Account Name", [f"Person {i}" for i in RNG.integers(30, size=N)], "id"),
        ("Industry name", [f"Trade {i}" for i in RNG.integers(15, size=N)], "descriptor"),
        ("Preferred email", RNG.choice(["Weekly", "Monthly", "Never"], N), "descriptor"),
        ("Store Nbr", RNG.integers(1, 9, N), "descriptor"),
        ("customer_zip_code_prefix", RNG.integers(10_000, 99_999, N), "descriptor"),
        ("product_id", RNG.integers(100, 999, N) / 100, "id"),
        ("segment_confidence", RNG.random(N), "ignored"),
        ("n", [5] * N, "ignored"),
        ("n", [None] * N, "ignored"),
    ],
)
def test_roles_by_shape(name, values, role):
    assert role_of(name, values) == role


def test_yes_no_columns_stand_in_unscaled_for_missing_measurements():
    answers = {name: RNG.choice(["Yes", "No"], N) for name in "xyz"}
    analysis = sg.analyze(pd.DataFrame({"age": RNG.integers(18, 70, N), **answers}))
    assert analysis.recipe.features == ("x", "y", "z")
    assert np.ptp(analysis.population.prepared().X, axis=0) == pytest.approx([1, 1, 1])


def test_worded_answers_stand_in_too():
    answers = {name: RNG.choice(["Agree", "Neutral", "Disagree"], N) for name in "xyz"}
    frame = pd.DataFrame({"age": RNG.integers(18, 70, N), "town": RNG.choice(list("abc"), N), **answers})
    assert sg.analyze(frame).recipe.features == ("x", "y", "z")


@pytest.mark.parametrize(
    ("values", "unknown"),
    [
        ([1, 2, 3, 4, 5, 99], (99,)),
        ([1, 2, 3, 4, 5] * 2 + [-8, -9], (-9, -8)),
        ([*range(18, 80), 999], (999,)),
        ([0, 0, 5, 9, 12, 99], ()),
        ([-8, -7, 0, 1, 2, 3], ()),
        ([5, 20, 45, 70, 99], ()),
        ([-3, -8, 0, 4, 9], ()),
    ],
)
def test_a_surveys_codes_for_no_answer(values, unknown):
    population = sg.analyze(pd.DataFrame(BASE | {"q": np.resize(values, N)})).population
    assert population.variable("q").unknown == unknown


def test_categories_are_the_last_resort():
    frame = pd.DataFrame(
        {"colour": RNG.choice(["red", "blue", "green"], N), "size": RNG.choice(list("SML"), N)}
    )
    assert sg.analyze(frame).recipe.features == ("colour", "size")


@pytest.mark.parametrize(
    ("file", "label", "features"),
    [
        ("wholesale", "Channel", "Fresh Milk Grocery Frozen Detergents_Paper Delicassen"),
        ("bank", "y", "age balance duration campaign previous"),
        ("telco_churn", "Churn", "tenure MonthlyCharges TotalCharges"),
        ("quikr_car", None, "year Price kms_driven"),
        (
            "mcdonalds",
            None,
            "yummy convenient spicy fattening greasy fast cheap tasty expensive healthy disgusting",
        ),
    ],
)
def test_features_of_the_business_files(reference, file, label, features):
    assert sg.analyze(reference / f"business/{file}.csv", label=label).recipe.features == tuple(
        features.split()
    )
