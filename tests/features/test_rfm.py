import io

import numpy as np
import pandas as pd
import pytest

import segmentation as sg

LINES = pd.read_csv(
    io.StringIO("""Order ID,Customer,Day,Qty,Unit price,Country,Disputed
1,007,2024-01-01,2,10,UA,no
1,007,2024-01-01,1,5,UA,no
2,007,2024-01-10,1,100,UA,yes
3,007,2024-01-20,-1,100,UA,no
4,012,2024-01-30,3,7,PL,no
5,012,2024-01-30,1,1,PL,no
6,,2024-01-15,9,9,PL,no
7,044,2024-01-05,-2,4,UA,no
"""),
    dtype=str,
)


def customers(**columns):
    table = sg.analyze(LINES, transactions=columns).at(2).rows
    return table.set_index("Customer")[["recency", "frequency", "monetary"]].T.to_dict("list")


def test_worked_by_hand():
    assert customers() == {"007": [21, 2, 25], "012": [1, 2, 22], "044": [26, 0, -8]}
    assert customers(returns="ignore") == {"007": [21, 2, 125], "012": [1, 2, 22]}


def test_without_an_order_column_a_day_is_an_order():
    rows = sg.analyze(LINES.drop(columns="Order ID"), transactions={}).at(2).rows
    assert rows["frequency"].tolist() == [2, 1, 0]


def test_traits_and_the_label_follow_the_customer():
    result = sg.analyze(LINES, label="Disputed", transactions={}).at(2)
    assert result.rows["Country"].tolist() == ["UA", "PL", "UA"]
    assert result.summary()["label"]["base_rate"] == pytest.approx(1 / 2)  # "044" has only a return


def test_a_model_takes_new_transactions():
    model = sg.analyze(LINES, transactions={}).at(2).model
    assert model.assign(LINES[:4])["recency"].tolist() == [21]
    assert model.assign(LINES.replace("2024-01-30", "2024-02-09"))["recency"].tolist() == [31, 1, 36]


def test_other_dates_and_amounts_are_not_mistaken_for_the_sale():
    lines = LINES.assign(discount_amount="1", signup_date="2020-01-01", total="10").iloc[:, ::-1]
    chosen = sg.analyze(lines, transactions={}).recipe.transactions
    assert (chosen.date, chosen.amount) == ("Day", "total")
    with pytest.raises(sg.SegmentationError, match="--date"):
        sg.analyze(LINES.assign(Seen="2020-01-01"), transactions={})


def test_the_order_column_can_be_declined():
    assert customers(order="")["012"] == [1, 1, 22]


def test_a_reference_date_scores_as_it_fitted():
    result = sg.analyze(LINES, transactions={}, reference_date="2024-01-30").at(2)
    assert result.model.assign(LINES)["recency"].tolist() == result.rows["recency"].tolist() == [20, 0, 25]
    with pytest.raises(sg.SegmentationError, match="before the last transaction"):
        sg.analyze(LINES, transactions={}, reference_date="2024-01-15")


def test_a_missing_part_is_named():
    with pytest.raises(sg.SegmentationError, match="--customer"):
        sg.analyze(LINES.drop(columns="Customer"), transactions={})


def shop(rows=600):
    """Orders of three lines each, by 50 customers, over 200 days."""
    order, rng = np.arange(rows) // 3, np.random.default_rng(0)
    return pd.DataFrame(
        {
            "order_id": order,
            "customer_id": [f"C{n % 50}" for n in order],
            "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(order, "D"),
            "quantity": rng.integers(1, 5, rows),
            "unit_price": rng.integers(1, 90, rows),
        }
    )


def measures(lines, **settings):
    return sg.analyze(lines, transactions={}, **settings).dataset.frame()[
        ["recency", "frequency", "monetary"]
    ]


@pytest.mark.parametrize(
    "decoy",
    [
        {"Customer Name": lambda t: t["customer_id"].str[:2]},
        {"user_id": lambda t: t["order_id"] % 7},
        {"client": lambda t: np.resize(["ios", "android", "web"], len(t))},
        {"order_number": lambda t: t["order_id"] + 1000},
        {"Sale": lambda t: np.resize(["Yes", "No", "Promo"], len(t))},
        {"order_total": lambda t: (t["quantity"] * t["unit_price"]).groupby(t["order_id"]).transform("sum")},
    ],
    ids=lambda decoy: next(iter(decoy)),
)
def test_a_look_alike_column_changes_nothing(decoy):
    assert measures(shop().assign(**decoy).iloc[:, ::-1]).equals(measures(shop()))


def test_a_column_of_few_values_is_not_the_customer_whatever_its_name():
    lines = shop().rename(columns={"customer_id": "user_id"}).assign(client=np.resize(["ios", "web"], 600))
    assert measures(lines).equals(measures(shop()))


def test_null_is_no_customer_and_no_order():
    guests = shop()[:90].assign(customer_id="NULL")
    assert measures(pd.concat([shop(), guests])).equals(measures(shop()))
    assert (
        measures(shop().assign(order_id=["N/A"] * 300 + list(range(100, 200)) * 3).iloc[:300])["frequency"]
        .eq(2)
        .all()
    )


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        (shop().assign(unit_price=-5), "Every amount .* is negative"),
        (
            shop().assign(date=lambda t: t["date"].mask(t.index == 7, pd.Timestamp("2042-01-03"))),
            "2042-01-03",
        ),
        (
            shop().assign(total=lambda t: t["order_id"] + 9).drop(columns="unit_price"),
            "not of its whole order",
        ),
    ],
    ids=["negative", "far date", "order total"],
)
def test_transactions_that_would_mislead_are_refused(lines, said):
    with pytest.raises(sg.SegmentationError, match=said):
        measures(lines)


def test_one_id_for_all_guests_is_pointed_out():
    lines = shop().assign(customer_id=lambda t: t["customer_id"].mask(t.index < 150, "Guest"))
    assert "25% of the rows" in sg.analyze(lines, transactions={}).dataset.notices[-1].text


def test_a_number_that_belongs_to_the_customer_can_be_the_label():
    lines = shop().assign(tier=lambda t: t["order_id"] % 50 % 3 + 1)
    rows = sg.analyze(lines, label="tier", transactions={}).at(2).rows
    assert rows["tier"].astype(int).tolist() == [int(name[1:]) % 3 + 1 for name in rows["customer_id"]]


def test_scoring_a_shorter_period_is_pointed_out():
    lines = shop(3000).assign(
        customer_id=lambda t: np.random.default_rng(0).integers(400, size=1000).repeat(3)
    )
    model = sg.analyze(lines, transactions={}).at(2).model
    for part, is_short in ((lines, False), (lines[-180:], True)):
        assert ("shorter_period" in {notice.code for notice in model.score(part).notices}) == is_short


def test_online_retail_matches_pandas(reference):
    path = reference / "business/online_retail.csv"
    lines = pd.read_csv(path).dropna(subset="CustomerID")
    spend = (lines["Quantity"] * lines["UnitPrice"]).groupby(lines["CustomerID"]).sum()
    rows = sg.analyze(path, transactions={}).at(2).rows
    assert len(rows) == 948
    assert rows["monetary"].tolist() == pytest.approx(spend.tolist(), abs=1e-6)
