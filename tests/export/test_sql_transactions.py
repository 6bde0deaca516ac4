"""The purchases that count are the same in a database as in the library."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sqlglot

import segmentation as sg
from segmentation.export.sql import DIALECTS


@pytest.fixture(scope="module")
def lines():
    rng = np.random.default_rng(1)
    order = np.sort(rng.integers(0, 150, 300))
    statuses = ["paid", "Paid", "paid", "VOIDED", "partially_refunded", "Скасовано", "not cancelled", None]
    table = pd.DataFrame(
        {
            "customer": [f"c{n % 70}" for n in order],
            "order": pd.Series(order.astype(str)).mask(rng.random(300) < 0.05),
            "date": (pd.Timestamp("2024-01-01") + pd.to_timedelta(order, "D")).astype(str),
            "quantity": np.where(order % 70 == 3, -1, rng.choice([1, 2, 3, -1], 300)),
            "price": pd.Series(rng.integers(100, 9000, 300) / 100).mask(rng.random(300) < 0.05),
            "status": rng.choice(statuses, 300),
            "Cancelled at": np.where(rng.random(300) < 0.05, "2024-06-01", None),
            "currency": pd.Series(np.array(["EUR", "usd", "GBP"])[order % 3]).mask(rng.random(300) < 0.2),
            "online": rng.random(300) < 0.2,
        }
    )
    return pd.concat([table, table[::10]], ignore_index=True)


def fit(lines, *, count_once=False, **parts):
    features = ["recency", "frequency", "monetary", "online"]
    return (
        sg.analyze(lines, features, transactions=parts, count_once=count_once, k_max=2, restarts=1)
        .at(4)
        .model
    )


def queried(database, model, lines):
    database.load(pa.Table.from_pandas(lines, preserve_index=False), "t")
    return database.run(sg.to_sql(model, "t", dialect=database.dialect)).sort_values("customer")


@pytest.mark.parametrize(
    "settings",
    [
        {"currency": "EUR=1;USD=0.9", "count_once": True},
        {"currency": "EUR", "order": "", "returns": "ignore"},
        {"currency": "any", "only_returns": "segment"},
        {"currency": "any", "cancelled": "count"},
    ],
    ids=str,
)
def test_cancellations_currencies_returns_and_duplicates(database, lines, settings):
    model = fit(lines, **settings)
    found, expected = queried(database, model, lines), model.assign(lines)
    assert list(found["customer"]) == list(expected["customer"])
    for name in ("recency", "frequency", "monetary", "segment"):
        assert list(found[name].fillna(0)) == pytest.approx(list(expected[name].fillna(0)), abs=1e-9)
    aside = expected["segment"].isna().to_numpy()
    assert aside.any()
    assert list(found["segment_note"][aside]) == list(expected["segment_note"][aside])


def test_an_address_is_one_customer_whatever_its_capitals(database, lines):
    addresses = lines["customer"] + "@shop.example"
    mixed = lines.assign(customer=addresses.mask(lines["online"], addresses.str.upper()))
    model = fit(mixed, currency="any")
    found, expected = queried(database, model, mixed), model.assign(mixed)
    assert list(found["customer"]) == list(expected["customer"])
    assert found["customer"].str.lower().is_unique
    assert list(found["monetary"]) == pytest.approx(list(expected["monetary"]))


def test_a_currency_that_the_fit_never_met_is_not_added(database, lines):
    euros = lines.assign(currency="EUR", status="paid", quantity=1, price=lines["price"].fillna(5))
    later = euros.assign(currency=np.where(euros["customer"] == "c1", "JPY", "eur"))
    found = queried(database, fit(euros), later)
    assert list(found["customer"][found["segment_note"] == "Left out: paid in another currency"]) == ["c1"]


def test_every_dialect_can_say_it(lines, caplog):
    model = fit(lines, currency="EUR=1;USD=0.9", count_once=True)
    for dialect in set(DIALECTS) - {"duckdb", "postgres"}:
        assert isinstance(
            sqlglot.parse_one(sg.to_sql(model, "t", dialect=dialect), dialect), sqlglot.exp.Select
        )
    assert not caplog.records
