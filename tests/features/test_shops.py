"""Order lines as shops export them: their headings, cancelled orders, currencies and returns."""

import json

import numpy as np
import pandas as pd
import pytest

import segmentation as sg
from dashboard.views import settings
from dashboard.wiring import Page
from segmentation.figures import row_lists

RNG = np.random.default_rng(0)
ORDER = np.arange(120) // 2
LINES = pd.DataFrame(
    {
        "order": ORDER + 1000,
        "customer": [f"p{n % 12}@example.com" for n in ORDER],
        "date": (pd.Timestamp("2024-01-01") + pd.to_timedelta(ORDER // 24 * 9 + ORDER % 12, "D")).astype(str),
        "quantity": RNG.integers(1, 8, 120),
        "price": RNG.integers(100, 9000, 120) / 100,
    }
)
TOTAL = (LINES["quantity"] * LINES["price"]).round(2)
FIRST = ~LINES["order"].duplicated()
QUICK = {"k_max": 2, "restarts": 1}


def headed(*names, **more):
    return LINES.set_axis(names, axis=1).assign(**more)


def customers(lines, **parts):
    table = sg.analyze(lines, transactions=parts).dataset.frame()
    return table.set_index(table.columns[0]).rename_axis(None)[["frequency", "monetary"]].astype(float)


def expected(counts=True, rate=1):
    kept = LINES.assign(total=TOTAL * rate)[np.broadcast_to(counts, 120)].groupby("customer")
    found = kept.agg(frequency=("order", "nunique"), monetary=("total", "sum"))
    return found.rename_axis(None).astype(float)


def assert_alike(found, wanted):
    pd.testing.assert_frame_equal(found, wanted, check_index_type=False, atol=1e-5)


SHOPIFY = headed("Name", "Email", "Created at", "Lineitem quantity", "Lineitem price").assign(
    **{
        "Name": "#" + LINES["order"].astype(str),
        "Paid at": LINES["date"].where(FIRST),
        "Total": TOTAL.groupby(ORDER).transform("sum").round(2).where(FIRST),
        "Lineitem compare at price": 99,
        "Discount Amount": 2.5,
    }
)
SHOPS = {
    "shopify": SHOPIFY,
    "shopify without totals": SHOPIFY.drop(columns="Total"),
    "woocommerce": headed(
        "Order Number", "Email (Billing)", "Order Date", "Quantity (- Refund)", "Item Cost"
    ).assign(**{"Order Total Amount": TOTAL.groupby(ORDER).transform("sum"), "Order Shipping Amount": 4.5}),
    "amazon": headed(
        "amazon-order-id", "buyer-email", "purchase-date", "quantity-purchased", "item-price"
    ).assign(
        **{
            "item-price": TOTAL,
            "payments-date": LINES["date"],
            "order-item-id": range(120),
            "shipping-price": 3,
        }
    ),
    "multiplied already": LINES.assign(price=TOTAL),
    "joined": headed("invoiceno", "customerid", "orderdate", "qtyordered", "priceeach"),
    "german": headed("Bestellnummer", "Kundennummer", "Bestelldatum", "Menge", "Einzelpreis"),
    "french": headed("Numéro de commande", "Code client", "Date", "Quantité", "Prix unitaire"),
    "ukrainian": headed("Номер замовлення", "Клієнт", "Дата", "Кількість", "Ціна"),
    "cost and price": headed("Order", "Customer", "Date", "Qty", "Retail Price", Cost=0.5),
    "sales price": headed("Order", "Customer", "Date", "Units sold", "Sales price"),
}


@pytest.mark.parametrize("shop", SHOPS)
def test_a_shops_own_headings(shop):
    assert "looks_like_transactions" in [
        n.code for n in sg.analyze(SHOPS[shop], [SHOPS[shop].columns[3]]).notices()
    ]
    assert_alike(customers(SHOPS[shop]), expected())
    assert "skipped_transactions" not in [n.code for n in sg.analyze(SHOPS[shop], transactions={}).notices()]


def test_lines_without_their_orders_total_are_among_those_counted():
    said = {notice.code: notice.text for notice in sg.analyze(SHOPIFY, transactions={}).notices()}
    assert said["transactions"].startswith("120 transaction rows became 12 customers")


def test_capitals_tell_ids_apart_but_not_addresses():
    lines = LINES.assign(customer=LINES["customer"].mask(ORDER % 5 == 0, LINES["customer"].str.title()))
    assert_alike(customers(lines), expected())
    assert customers(LINES.assign(customer=LINES["customer"].str.title())).index[0] == "P0@Example.Com"
    assert len(customers(lines.assign(customer=lines["customer"].str.replace("@", "")))) == 24


@pytest.mark.parametrize("guest", [None, 0])
def test_guests_without_an_id_are_known_by_their_address(guest):
    ids = pd.Series(ORDER % 12 + 1)
    lines = LINES.rename(columns={"customer": "Email"})
    assert_alike(customers(lines.assign(customer_id=ids.mask(ids > 9, guest))), expected())
    assert (
        sg.analyze(lines.assign(customer_id=ids - 1), transactions={}).recipe.transactions.customer
        == "customer_id"
    )


def test_a_table_of_customers_gets_no_hint():
    table = LINES.drop(columns="order").assign(customer=range(120), total=TOTAL)
    assert "looks_like_transactions" not in [notice.code for notice in sg.analyze(table).notices()]


@pytest.mark.parametrize("quantity", ["Pcs", "Amount", "Quantity in stock"])
def test_a_price_without_a_quantity_is_a_question(quantity):
    lines = LINES.rename(columns={"quantity": quantity})
    with pytest.raises(sg.SegmentationError, match="price of one item") as asked:
        customers(lines)
    assert asked.value.settings == ("quantity", "amount")
    assert_alike(customers(lines, quantity=quantity), expected())
    assert customers(lines, amount="price")["monetary"].sum() == pytest.approx(LINES["price"].sum())


VOID = ORDER % 7 == 0


@pytest.mark.parametrize(
    "marks",
    [
        {"Status": np.where(VOID, "Failed", "Paid")},
        {"Order Status": np.where(VOID, "wc-cancelled", "partially_refunded")},
        {"Financial Status": pd.Series(np.where(VOID, "voided", "paid")).where(FIRST)},
        {
            "Cancelled at": LINES["date"].where(VOID & FIRST),
            "Financial Status": pd.Series("pending", LINES.index).where(FIRST),
        },
        {"is_canceled": VOID},
        {"status": np.where(VOID, "Cancelled", None)},
        {"Статус": np.where(VOID, "Скасовано", "Виконано")},
    ],
    ids=lambda marks: next(iter(marks)),
)
def test_cancelled_orders_are_left_out(marks):
    assert_alike(customers(LINES.assign(**marks)), expected(~VOID))
    assert_alike(customers(LINES.assign(**marks), cancelled="count"), expected())


@pytest.mark.parametrize(
    "marks",
    [
        {"Subscription status": np.where(VOID, "Cancelled", "Active")},
        {"Status": np.where(ORDER % 12 < 6, "Cancelled", "Active")},
        {"Status": np.where(VOID, "Not cancelled", "Refund requested")},
        {"State": np.where(VOID, "Ohio", "Texas")},
        {"Cancelled at": None},
    ],
)
def test_what_cancels_no_order(marks):
    assert_alike(customers(LINES.assign(**marks)), expected())


def test_one_cancelled_line_leaves_its_order_standing_and_a_refund_is_not_taken_twice():
    lines = LINES.assign(status=np.where(VOID & FIRST, "Cancelled", "Shipped"))
    assert_alike(customers(lines), expected(~(VOID & FIRST)))
    lines = LINES.assign(status=np.where(VOID, "Refunded", "Paid"))
    refunds = lines[VOID].assign(quantity=lambda t: -t["quantity"])
    assert_alike(customers(pd.concat([lines, refunds])), expected(~VOID))
    assert_alike(
        customers(pd.concat([lines.assign(status="Paid"), refunds]))[["monetary"]],
        expected(~VOID)[["monetary"]],
    )


def test_cancelled_rows_are_listed_and_keep_their_label():
    lines = LINES.assign(status=np.where(VOID, "Cancelled", "Paid"), fraud=ORDER == 7)
    analysis = sg.analyze(lines, label="fraud", transactions={})
    assert analysis.dataset.column("fraud").values.sum() == 1
    assert row_lists.checked(analysis.population, "skipped").rows.tolist() == np.flatnonzero(VOID).tolist()
    assert "18 transaction rows" in next(n.text for n in analysis.notices() if n.settings == ("cancelled",))
    with pytest.raises(sg.SegmentationError, match="--cancelled"):
        customers(LINES.assign(order_status="Cancelled"))


def test_later_cancellations_are_left_out_though_the_fit_had_none():
    model = sg.analyze(LINES.assign(status="Paid"), transactions={}, **QUICK).at(2).model
    later = LINES.assign(status=np.where(VOID, "Cancelled", "Paid"))
    for rows in (model.assign(later), sg.refit(model, later).rows):
        assert rows["monetary"].tolist() == pytest.approx(expected(~VOID)["monetary"].tolist())
    with pytest.raises(sg.SegmentationError, match='no column "status"'):
        model.assign(LINES)


DOLLARS = ORDER % 5 == 0
MIXED = LINES.assign(Currency=pd.Series(np.where(DOLLARS, "usd", "EUR")).where(FIRST))


def test_several_currencies_are_a_question():
    with pytest.raises(sg.SegmentationError, match="several currencies") as asked:
        customers(MIXED)
    assert (asked.value.settings, asked.value.cells) == (("currency",), ("EUR", "USD"))
    assert_alike(customers(MIXED, currency="eur"), expected(~DOLLARS))
    assert_alike(customers(MIXED, currency="EUR=1; USD=0.9"), expected(rate=np.where(DOLLARS, 0.9, 1)))
    assert_alike(customers(MIXED, currency="any"), expected())
    for wrong in ("GBP", "EUR;USD", "EUR=0,9", "EUR=-1"):
        with pytest.raises(sg.SegmentationError, match="--currency"):
            customers(MIXED, currency=wrong)


@pytest.mark.parametrize("dollars", [DOLLARS, LINES.index == 3], ids=["many", "one"])
def test_mixed_currency_signs_are_refused(dollars):
    lines = LINES.assign(price=np.where(dollars, "$", "€") + LINES["price"].astype(str))
    with pytest.raises(sg.SegmentationError, match="several currencies"):
        customers(lines)
    assert_alike(customers(lines.replace(r"\$", "€", regex=True)), expected())


def test_currencies_that_need_no_question():
    converted = MIXED.assign(**{"Amount": 7.5, "Converted Amount": TOTAL, "Converted Currency": "eur"})
    preferred = MIXED.rename(columns={"Currency": "Preferred currency"})
    for lines in (
        converted,
        preferred,
        MIXED.assign(total_eur=TOTAL),
        LINES.assign(currency=["eur", "EUR"] * 60),
    ):
        assert_alike(customers(lines), expected())


def test_a_model_refuses_another_currency():
    model = sg.analyze(LINES.assign(Currency="EUR"), transactions={}, **QUICK).at(2).model
    with pytest.raises(sg.SegmentationError, match="another currency"):
        model.assign(LINES.assign(Currency="JPY"))


def test_customers_with_no_purchase_are_set_aside():
    others = LINES[:2].assign(order=[1, 2], customer=["x@example.com", "y@example.com"], quantity=[-9, 1])
    lines = pd.concat([LINES.assign(status="Paid"), others.assign(status=["Paid", "Cancelled"])])
    result = sg.analyze(lines, transactions={}, **QUICK).at(3)
    for rows in (result.rows, result.model.assign(lines), result.model.assign(result.rows)):
        assert rows.filter(regex=r"segment\d?$").iloc[:, -1].isna().tolist() == [False] * 12 + [True] * 2
        assert rows.iloc[-2:, -1].tolist() == ["Left out: only returns", "Left out: only cancelled orders"]
    said = [notice.code for notice in result.notices("data")]
    assert ("customers_set_aside" in said, "rows_left_out" in said) == (True, False)
    assert sg.analyze(lines, transactions={"only_returns": "segment"}, **QUICK).at(2).sizes.sum() == 13


def as_version_1(document):
    fields = json.loads(document.to_json()) | {"version": 1}
    recipe = fields.get("recipe", fields)
    del recipe["count_once"]
    for added in ("only_returns", "cancelled", "currency"):
        del recipe["transactions"][added]
    recipe["transactions"] = {part: name or None for part, name in recipe["transactions"].items()}
    return json.dumps(
        {name: value for name, value in fields.items() if name not in ("cancelled_by", "currency")}
    )


def test_version_1_goes_on_counting_as_it_did():
    lines = MIXED.assign(
        status=np.where(VOID, "Cancelled", "Paid"), price=LINES["price"].mask(ORDER % 12 == 3, -5)
    )
    then = {"cancelled": "count", "currency": "any", "only_returns": "segment", "quantity": "", "order": ""}
    result = sg.analyze(lines, transactions=then, **QUICK).at(3)
    model = sg.Model.from_json(as_version_1(result.model))
    recipe = sg.Recipe.from_json(as_version_1(result.recipe))
    assert sg.analyze(lines, recipe=recipe).recipe == recipe == model.recipe
    for rows in (model.assign(lines), sg.refit(model, lines).rows):
        assert rows[["monetary", "segment"]].equals(result.rows[["monetary", "segment"]])


def test_what_a_version_1_recipe_does_not_mention_is_found():
    parts = {"customer": "customer", "date": "date", "price": "price"}
    fields = {"format": "segmentation-recipe", "version": 1, "features": ["monetary"], "transactions": parts}
    found = sg.analyze(LINES, recipe=sg.Recipe.from_json(json.dumps(fields))).recipe.transactions
    assert (found.quantity, found.order) == ("quantity", "order")


def test_the_command_line_and_the_dashboard_ask_and_take_the_answer(run, upload):
    lines = SHOPIFY.assign(Currency=MIXED["Currency"], Status=np.where(VOID, "voided", "paid"))
    wanted = pytest.approx(expected(~VOID, np.where(DOLLARS, 0.5, 1))["monetary"].tolist())
    lines.to_csv("orders.csv", index=False)
    status, _, error = run("fit orders.csv --rfm")
    assert (status, "(--currency)" in error) == (2, True)
    assert (
        run("fit orders.csv --currency 'EUR=1;USD=.5' --k 2 --k-max 2 --restarts 1 --save-recipe r.json")[0]
        == 0
    )
    assert sg.analyze("orders.csv", recipe="r.json").dataset.column("monetary").values.tolist() == wanted

    backend, key = upload(lines)

    def page():
        return Page(backend, key)

    settings.use_transactions.act(page(), value=True)
    assert "EUR=1;USD=0.9" in str(settings.repairs(page()))
    settings.set_transactions.act(page(), part="currency", value="EUR=1;USD=.5")
    assert backend.analysis(page().saved).dataset.column("monetary").values.tolist() == wanted
