"""Names and headers: the theme, in words that are true and agree from segment to segment."""

import numpy as np
import pandas as pd
import pytest

import segmentation as sg
from segmentation.core import phrases
from segmentation.data import sample_path
from segmentation.description.traits import towards


def planted(centres, columns, *, rows=120, spread=0.05):
    rng = np.random.default_rng(0)
    parts = [
        np.array(centre) * rng.normal(1, spread, (rows - 10 * i, len(columns)))
        for i, centre in enumerate(centres)
    ]
    return pd.DataFrame(np.vstack(parts).round(2), columns=columns)


def names(table, k, **settings):
    return sg.analyze(table, list(table), k_max=2, restarts=3, **settings).at(k).names


@pytest.mark.parametrize(
    ("header", "said"),
    [
        ("CASH_ADVANCE_FREQUENCY", "cash advance frequency"),
        ("avgOrderValue", "average order value"),
        ("Annual Income (k$)", "annual income (k$)"),
        ("n_txn_90d", "number of transactions in 90 days"),
        ("NumOfProducts", "number of products"),
        ("Total_Trans_Ct", "number of transactions"),
        ("tenure_months", "tenure in months"),
        ("creditlimit", "credit limit"),
        ("StreamingTV", "streaming TV"),
        ("Кількість_покупок", "кількість покупок"),
        ("Anzahl_Bestellungen", "Anzahl Bestellungen"),
    ],
)
def test_a_header_becomes_good_words(header, said):
    assert phrases.spoken(header) == said


@pytest.mark.parametrize(
    "header",
    ["Q1_3", "q23a", "MORALG", "PAY_0", "TotalBsmtSF", "fnlwgt", "Do you cook?", "_", "#", "()", " "],
)
def test_a_header_that_is_not_understood_is_kept_as_written(header):
    assert phrases.spoken(header) == ("number" if header == "#" else header)


def test_columns_that_share_a_stem_and_move_together_are_one_idea():
    columns = ["spend_tea", "spend_cake", "spend_jam", "age"]
    table = planted([(90, 80, 70, 30), (9, 8, 7, 30), (90, 80, 70, 60), (9, 8, 7, 60)], columns)
    assert names(table, 4) == [
        "High spend, younger",
        "Low spend, younger",
        "High spend, older",
        "Low spend, older",
    ]


def test_columns_that_share_a_stem_but_move_apart_are_not():
    found = names(planted([(90, 8), (9, 80)], ["spend_tea", "spend_cake"]), 2)
    assert "high spend on tea" in found[0].lower() or "low spend on cake" in found[0].lower()


def test_a_family_is_not_called_low_where_one_of_it_is_high_unless_that_one_is_reversed():
    columns = [f"Q8_{n}" for n in range(1, 6)]
    apart = names(planted([(*[a] * 4, b) for a in (9, 90) for b in (9, 90)], columns), 4)
    assert ["Q8 items" in name for name in apart] == [True, False, False, True]
    reverse = names(planted([(9, 9, 9, 9, 90), (90, 90, 90, 90, 9)], columns), 2)
    assert all("Q8 items" in name for name in reverse)


def test_both_places_are_not_spent_on_near_copies():
    rng = np.random.default_rng(0)
    good, dear = rng.random((2, 600)) < 0.5
    table = pd.DataFrame({"tasty": good, "yummy": good ^ (rng.random(600) < 0.08), "expensive": dear})
    for name in names(table, 4):
        assert "expensive" in name.lower()
        assert ("tasty" in name.lower()) != ("yummy" in name.lower())


@pytest.fixture(scope="module")
def listings():
    return sg.analyze(sample_path("phones"), ["price", "year"], k_max=2)


@pytest.mark.parametrize("k", range(2, 11))
def test_nothing_is_much_dearer_than_premium(listings, k):
    result, price = listings.at(k), pd.read_csv(sample_path("phones"))["price"]
    prices = pd.Series([price[rows].median() for rows in result.members()], result.names)
    premium = prices[prices.index.str.contains("premium", case=False)]
    assert premium.size
    assert premium.min() > prices.max() / 1.5
    cheap = prices[prices.index.str.contains("cheap", case=False)]
    assert (cheap < price.median()).all()


def test_new_is_true_of_nearly_all_members():
    rng = np.random.default_rng(0)
    late = rng.uniform(60, 72, 200)
    assert "New" in names(pd.DataFrame({"tenure": [*rng.uniform(1, 6, 200), *late]}), 2)
    assert "Shorter tenure" in names(pd.DataFrame({"tenure": [*rng.uniform(1, 30, 200), *late]}), 2)


def test_a_middle_segment_is_named_for_what_it_is():
    assert names(planted([(10,), (20,), (30,)], ["price"]), 3) == ["Cheap", "Mid-priced", "Premium"]


@pytest.mark.parametrize(
    ("header", "high"),
    [
        ("previous", "High 'previous'"),
        ("Detergents_Paper", "High 'Detergents_Paper'"),
        ("rear_camera_mp", "High rear camera resolution"),
        ("battery_mAh", "High battery capacity"),
        ("storage_gb", "High storage"),
        ("humidity", "High humidity"),
        ("gifts", "Many gifts"),
    ],
)
def test_a_header_that_is_no_amount_is_quoted_and_an_alias_invited(header, high):
    table = pd.DataFrame({header: [20, 21, 22] * 30 + [3, 4] * 20})
    result = sg.analyze(table, [header], k_max=2).at(2)
    assert result.names[0] == high
    assert ("headers_as_written" in {notice.code for notice in result.notices("segments")}) == ("'" in high)
    assert ('by "' in result.finding("segments")) == ("'" in high or header == "gifts")


@pytest.mark.parametrize("header", ["sex", "channel"])
def test_a_code_is_neither_high_nor_low(header):
    found = names(pd.DataFrame({header: [1] * 60 + [2] * 40}), 2)
    assert found == [f"{header.title()}: 1", f"{header.title()}: 2"]


def test_a_statement_comes_before_its_score():
    table = pd.DataFrame({"I like queues": [1, 2] * 30 + [4, 5] * 20})
    assert names(table, 2) == ["I like queues: low", "I like queues: high"]


def test_an_alias_is_trusted():
    recipe = sg.Recipe(features=["previous"], k_max=2).with_column("previous", alias="outreach")
    result = sg.analyze(pd.DataFrame({"previous": [20, 21, 22] * 30 + [3, 4] * 20}), recipe=recipe).at(2)
    assert (result.names[0], result.notices("segments")) == ("High outreach", [])


def test_a_quality_is_preferred_to_the_lack_of_its_opposite():
    place = np.arange(400)
    cheap = place % 2 == 0
    table = pd.DataFrame({"cheap": cheap, "expensive": ~cheap ^ (place % 41 == 0), "tasty": place % 4 < 2})
    assert not any("not cheap" in n.lower() or "not expensive" in n.lower() for n in names(table, 4))
    assert "Neither cheap nor tasty" in names(table[["cheap", "tasty"]], 4)


def test_ratings_are_higher_or_lower_since_the_thing_rated_may_be_a_fault():
    answers = np.array(["1 Extremely well", "2 Quite well", "3 Not too well", "4 Not well at all"])
    table = pd.DataFrame({"DISHONEST": answers[[0, 1] * 60 + [2, 3] * 40]})
    assert names(table, 2) == ["Rates DISHONEST higher", "Rates DISHONEST lower"]


def test_very_high_is_not_said_of_a_segment_that_is_lower_on_a_part():
    columns = ["spend_tea", "spend_cake", "spend_jam"]
    assert "Very high spend" in names(planted([(2, 2, 2), (3, 3, 3), (8, 8, 8), (12, 12, 12)], columns), 4)
    assert "Very high spend" not in names(
        planted([(2, 2, 2), (3, 3, 3), (8, 8, 11), (14, 14, 8)], columns), 4
    )


@pytest.mark.parametrize(
    ("column", "values", "said"),
    [
        ("Teenhome", [0, 1, 2], "more teens at home"),
        ("Recency", [3, 40, 90], "less recent"),
        ("monetary", [3, 40, 90], "higher spend"),
        ("income", [1.5, 20, 300], "higher income"),
        ("signup_date", ["2024-01-05", "2024-03-15", "2023-01-25"], "earlier signup date"),
    ],
)
def test_an_arrow_is_worded_for_its_column(column, values, said):
    population = sg.analyze(pd.DataFrame({column: values * 9}), [column]).population
    assert towards(population.variable(column), True) == said


def test_the_least_possible_is_not_mid_range():
    orders = [1] * 200 + [1] * 70 + [2] * 30 + [3, 4] * 15
    table = pd.DataFrame({"frequency": orders, "age": [25] * 200 + [60] * 100 + [40] * 30})
    assert not any("mid-range frequency" in name.lower() for name in names(table, 3))


def test_one_child_is_not_many():
    table = pd.DataFrame({"n_children": [0] * 90 + [1] * 50, "n_orders": [9, 10] * 45 + [1, 2] * 25})
    assert "with children" in names(table[["n_children"]], 2)[1].lower()
    assert names(table[["n_orders"]], 2) == ["Many orders", "Few orders"]


@pytest.mark.parametrize("columns", [["x"], ["price", "year"], list("abcdef")])
def test_twenty_segments_have_twenty_names_without_numbering(columns):
    table = pd.DataFrame(np.random.default_rng(0).normal(50, 9, (800, len(columns))), columns=columns)
    found = names(table, 20)
    assert len(set(found)) == 20
    assert not any("(" in name or "Typical" in name for name in found)


def test_names_depend_on_neither_row_order_nor_units():
    table = pd.read_csv(sample_path("customers")).filter(regex="spend|income")
    other = table.sample(frac=1, random_state=0) * np.arange(1, table.shape[1] + 1) ** 3 / 7
    assert names(table, 6) == names(other, 6)


def test_questions_are_cut_to_the_words_in_which_they_differ():
    answers = np.array(["Very dissatisfied", "Dissatisfied", "Neutral", "Satisfied", "Very satisfied"])
    rng = np.random.default_rng(0)
    sides = rng.integers(2, size=(2, 400)) * 3 + rng.integers(2, size=(2, 400))
    asked = [f"How satisfied are you with the {what}?" for what in ("delivery", "packaging")]
    found = names(pd.DataFrame(dict(zip(asked, answers[sides], strict=True))), 4)
    assert {frozenset(name.lower().replace(" and ", ", ").split(", ")) for name in found} >= {
        frozenset(["satisfied with delivery", "dissatisfied with packaging"]),
        frozenset(["dissatisfied with delivery", "satisfied with packaging"]),
    }


def test_a_segment_agrees_only_if_most_of_it_does():
    answers = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])
    table = pd.DataFrame({"I like queues": answers[[0] * 250 + [1] * 20 + [2] * 90 + [3] * 10 + [4] * 5]})
    assert sorted(names(table, 2)) == ["Agrees more: I like queues", "Disagrees: I like queues"]


def purchases(days):
    """Sixty customers who buy often until the end, and ninety who bought once, early."""
    rng = np.random.default_rng(0)
    customer = np.concatenate([np.repeat(np.arange(60), 8), np.arange(60, 150)])
    day = np.where(customer < 60, rng.uniform(0.7, 1, customer.size), rng.uniform(0, 0.2, customer.size))
    when = pd.Timestamp("2023-01-01") + pd.to_timedelta((day * days).round(), unit="D")
    table = pd.DataFrame(
        {"customer": customer, "date": when, "amount": rng.uniform(20, 40, day.size).round(2)}
    )
    return sg.analyze(table, transactions={}, k_max=2)


@pytest.mark.parametrize(("days", "is_long"), [(25, False), (365, True)])
def test_customers_lapse_only_in_a_period_long_enough(days, is_long):
    analysis = purchases(days)
    found = analysis.at(2).names
    assert ("lapsed" in found[0].lower()) == is_long
    assert ("short_period" in {notice.code for notice in analysis.notices()}) != is_long
    assert ["low spend" in found[0].lower(), "high spend" in found[1].lower()] == [True, True]


def test_a_stored_model_keeps_its_automatic_names():
    analysis = sg.analyze(sample_path("phones"), ["price", "year"], k_max=2)
    model = analysis.at(2).model
    stored = model.but(segments=[s.but(automatic_name=f"Old {s.colour}") for s in model.segments])
    assert analysis.restore(stored).names == ["Old 0", "Old 1"]


@pytest.mark.parametrize(
    ("template", "name"),
    [
        ("Thinking of your last visit, how far do you agree that the {} met all that you expect?", " on {}"),
        ("How far do you agree with each of the following statements? - The {} is good", ": the {} is good"),
        ("I would never go back to any shop in which I had once found the {} lacking", ": …{} lacking"),
    ],
)
def test_long_items_lose_the_words_that_they_share(template, name):
    answers = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])
    first = np.resize([0, 1, 3, 4], 400)
    table = pd.DataFrame(
        {
            template.format("delivery"): answers[first],
            template.format("range"): answers[np.resize([2, 2, 3], 400)],
        }
    )
    assert set(names(table, 2)) == {side + name.format("delivery") for side in ("Agrees", "Disagrees")}
