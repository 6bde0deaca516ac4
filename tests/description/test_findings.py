"""What segments are worth, and sentences that fit the label."""

import numpy as np
import pandas as pd
import pytest

import segmentation as sg
from segmentation.core.phrases import percent
from segmentation.data import sample_path
from segmentation.description import outcomes
from segmentation.features.money import find_money


def amounts(*columns):
    values = np.random.default_rng(0).lognormal(5, 1, (200, len(columns))).round(2)
    return pd.DataFrame(values, columns=columns).assign(age=np.arange(200) % 47 + 18)


def summed(table):
    money = find_money(sg.analyze(table, ["age"]).population)
    return set(money.columns) if money else set()


@pytest.mark.parametrize(
    ("money", "others"),
    [
        (["spend_tea", "spend_cake"], ["income", "price"]),
        (["Total Spend"], ["Spend on tea", "Spend on cake"]),
        (["PURCHASES"], ["ONEOFF_PURCHASES", "CREDIT_LIMIT", "BALANCE"]),
        (["BILL_AMT1", "BILL_AMT2"], ["PAY_AMT1"]),
        (["revenue"], ["profit", "avgOrderValue"]),
        (["selling_price"], ["list_price"]),
        (["Jahresumsatz"], ["Einkommen"]),
        (
            [],
            [
                "Annual Income (k$)",
                "Spending Score (1-100)",
                "price_per_sqft",
                "log_price",
                "discount_amount",
            ],
        ),
        ([], ["Minutes spent on site", "Spent watching TV", "conversion_rate", "n_purchases"]),
    ],
)
def test_only_what_can_be_summed_is_worth(money, others):
    assert summed(amounts(*others, *money)) == set(money)


def test_values_can_show_that_a_price_is_no_amount():
    table = amounts("price")
    assert summed(table) == {"price"}
    assert not summed(table.assign(price=np.log(table["price"])))
    assert not summed(table.assign(price=np.arange(200) % 5 + 1))
    assert not summed(table.assign(price=np.resize([*range(1, 11), 99], 200)))


def test_prices_add_up_to_a_value():
    result = sg.analyze(sample_path("phones"), ["price", "year"], k_max=2).at(2)
    assert "of the total value." in result.finding("segments")
    assert result.finding("segments").endswith('Value is the sum of "price".')


def test_those_who_answer_questions_are_respondents():
    assert sg.analyze(sample_path("survey")).population.noun == "respondent"
    grades = np.resize(["Poor", "Fair", "Good", "Excellent"], 200)
    houses = amounts("price").assign(roof=grades, kitchen=grades, garden=grades)
    houses = houses.assign(**dict.fromkeys(["Sold?", "Has garage?", "Listed?"], grades == "Good"))
    assert sg.analyze(houses).population.noun == "row"


def test_overlapping_periods_are_not_added_up():
    table = amounts("spend_30d", "rest")
    assert summed(table.assign(spend_90d=table["spend_30d"] + table["rest"])) == {"spend_90d"}


def test_worth_equals_a_weighted_group_by_and_leads_the_findings():
    table = pd.read_csv(sample_path("customers"))
    table["w"] = np.arange(len(table)) % 3 + 1
    result = sg.analyze(table, row_weight="w", k_max=2).at(3)
    spend = (table.filter(like="spend_").sum(axis=1) * table["w"]).groupby(result.rows["segment"]).sum()
    assert result.worth().shares == pytest.approx((spend / spend.sum()).to_numpy())
    best = int((result.worth().shares - result.shares).argmax())
    assert f'"{result.names[best]}" has {percent(result.shares[best])} of the' in result.finding("segments")
    assert f"{percent(spend.iloc[best] / spend.sum())} of the total spend" in result.finding("segments")


def test_losses_are_not_shared_out():
    table = amounts("margin").assign(margin=lambda table: 100 - table["margin"])
    assert "margin" not in sg.analyze(table, ["age"], total="margin", k_max=2).at(2).finding("segments")


def test_a_bad_total_fails_before_the_fit():
    with pytest.raises(sg.SegmentationError, match="not a number"):
        sg.analyze(sample_path("phones"), total="city")


@pytest.mark.parametrize(
    ("label", "start", "title"),
    [
        ("is_fraud", 'Flagging "Older" would catch 80% of the fraud, but 60% of the flagged', "Fraud rate"),
        ("Churned", 'The churn rate is 40% in "Older", 1.6 times the overall 25%. That', "Churn rate"),
        ("not_churned", 'The share of rows marked "not churned" is 40%', 'Share "not churned"'),
        ("y", 'The share of rows with "y = yes" is 40% in "Older"', "Share with y = yes"),
    ],
)
def test_the_sentence_fits_the_label(label, start, title):
    place = np.arange(400)
    is_old = place >= 200
    is_yes = place % 10 < np.where(is_old, 4, 1)
    table = pd.DataFrame({"age": 25 + 40 * is_old + place % 7, label: np.where(is_yes, "yes", "no")})
    result = sg.analyze(table, ["age"], label, k_max=2).at(2)
    assert result.finding("label").startswith(start)
    assert outcomes.rate_title(result.label_check().label) == title


@pytest.mark.parametrize(
    ("marked", "gain"),
    [(2, "reaches a higher rate"), (4, "finds more of the cases and reaches a higher rate")],
)
def test_a_rival_column_says_in_what_it_is_better(marked, gain):
    place = np.arange(400)
    is_old = place >= 200
    is_yes = place % 10 < np.where(is_old, 4, 1)
    table = pd.DataFrame({"age": 25 + 40 * is_old + place % 7, "churn": is_yes})
    table["complained"] = is_yes & (place % 10 < marked)
    assert f"One column alone {gain}: " in sg.analyze(table, ["age"], "churn", k_max=2).at(2).finding("label")
