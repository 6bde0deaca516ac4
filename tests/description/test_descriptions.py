import numpy as np
import pandas as pd
import pytest

import segmentation as sg
from segmentation.core import phrases
from segmentation.data import sample_path

FILES = [
    "bank",
    "marketing_campaign",
    "mcdonalds",
    "quikr_car",
    "shill_bidding",
    "telco_churn",
    "used_devices",
    "wholesale",
]


def groups(centres, columns, rows=100, spread=0.05):
    rng = np.random.default_rng(0)
    parts = [
        np.array(centre) * rng.normal(1, spread, (rows - 10 * i, len(columns)))
        for i, centre in enumerate(centres)
    ]
    return pd.DataFrame(np.vstack(parts), columns=columns)


def codes(result):
    return {notice.code for notice in result.notices()}


def test_names_use_natural_words_aliases_and_none():
    table = groups([(100, 0), (100, 8), (300, 0), (300, 8)], ["price", "n_kids"])
    names = sg.analyze(table, columns={"n_kids": {"alias": "children"}}).at(4).names
    assert [set(name.lower().split(", ")) for name in names] == [
        {"cheap", "no children"},
        {"cheap", "many children"},
        {"premium", "no children"},
        {"premium", "many children"},
    ]


def test_names_count_what_a_column_counts():
    table = groups([(1, 0), (9, 0), (1, 0.5), (9, 0.5)], ["NumWebVisits", "win_ratio"])
    assert {frozenset(name.lower().split(", ")) for name in sg.analyze(table).at(4).names} == {
        frozenset([visits, ratio])
        for visits in ("few web visits", "many web visits")
        for ratio in ("zero win ratio", "high win ratio")
    }


def test_near_copies_give_one_word_and_a_notice():
    result = sg.analyze(groups([(10, 20), (20, 40), (30, 60)], ["width", "height"])).at(3)
    assert result.names[1] == "Mid-range height"
    assert "," not in "".join(result.names)
    assert "near_copies" in codes(result)


def test_a_dictating_column_is_noticed():
    table = groups([(10,), (20,)], ["x"]).assign(y=np.arange(190) % 7, z=np.arange(190) % 5)
    result = sg.analyze(table).at(2)
    assert result.summary()["separation"]["x"] > 0.99
    assert "dominant_feature" in codes(result)


def test_rules_report_what_their_words_select():
    result = sg.analyze(sample_path("phones"), ["price", "year"]).at(3)
    rows = result.rows.dropna(subset="segment")
    for segment in result.segments.itertuples():
        query = segment.rule.replace(",", "")
        for column in ("price", "year"):
            for words, code in (("from", ">="), ("over", ">"), ("up to", "<="), ("is", "==")):
                query = query.replace(f"{column} {words} ", f"{column} {code} ")
        parts = [
            p.replace(" up to ", " to ").replace(" to ", f" and {p.split()[0]} <= ")
            for p in query.split(" and ")
        ]
        hits = rows.query(" and ".join(parts))["segment"] == segment.segment
        assert [hits.mean(), hits.sum() / segment.size] == pytest.approx(
            [segment.rule_precision, segment.rule_coverage]
        )
        assert min(segment.rule_precision, segment.rule_coverage) > 0.8


def test_only_large_and_sure_differences_are_marked():
    rng = np.random.default_rng(0)
    table = groups([(10, 10), (20, 30)], ["x", "y"], rows=20_000)
    high = table["x"] > 15
    table = table.assign(
        slight=rng.random(len(table)) < 0.5 + 0.04 * high, strong=rng.random(len(table)) < 0.2 + 0.6 * high
    )
    marked = sg.analyze(table).at(2).profiles.groupby("column")["stands_out"].any()
    assert marked[["slight", "strong"]].tolist() == [False, True]
    few = table.sample(8, random_state=0)
    assert not sg.analyze(few).at(2).profiles.query("column == 'strong'")["stands_out"].any()


@pytest.mark.parametrize("file", FILES)
def test_profiles_equal_a_group_by_and_names_differ(reference, file):
    analysis = sg.analyze(reference / f"business/{file}.csv", k_max=2, restarts=2)
    for k in (6, 12, 20):
        assert len(set(analysis.at(k).names)) == k
    result = analysis.at(4)
    rows = result.rows
    for (column, level), found in result.profiles.groupby(["column", "level"], dropna=False):
        cells = rows[column]
        if order := result.population.variable(column).order:
            scores = (
                cells.astype(str)
                .str.removeprefix("+")
                .map(
                    {
                        label.removeprefix("+"): score
                        for label, score in zip(order.labels, order.scores, strict=True)
                    }
                )
            )
            values = scores if pd.isna(level) else scores.isin(order.scores[order.top])
            assert found["mean"].tolist() == pytest.approx(values.groupby(rows["segment"]).mean().tolist())
            continue
        if pd.isna(level):
            if analysis.dataset.column(column).kind == "date":
                continue
            text = cells.astype(str).str.replace(r",| kms$", "", regex=True)
            values = pd.to_numeric(text, errors="coerce").mask(
                lambda v, column=column: (v == -1) & (column == "pdays")
            )
            assert found["median"].tolist() == pytest.approx(
                values.groupby(rows["segment"]).median().tolist(), nan_ok=True
            )
        else:
            text = cells.astype(str).str.strip().replace("", None)
            is_level = text.str.lower().isin(["yes", "1"]) if level == "yes" else text == level
            values = is_level.astype(float).where(text.notna())
        assert found["mean"].tolist() == pytest.approx(
            values.groupby(rows["segment"]).mean().tolist(), nan_ok=True
        )


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (4075.4, "4,075"),
        (12.345, "12.3"),
        (0.04567, "0.0457"),
        (0, "0"),
        (-0.0, "0"),
        (100, "100"),
        (np.nan, "–"),
    ],
)
def test_numbers(value, text):
    assert phrases.number(value) == text


def test_percentages_never_round_to_none_or_all():
    assert [phrases.percent(p) for p in (0, 0.0004, 0.042, 0.53, 0.996, 0.9999, 1)] == [
        "0%",
        "<0.1%",
        "4.2%",
        "53%",
        "99.6%",
        ">99.9%",
        "100%",
    ]


def test_two_spellings_of_a_category_are_pointed_out():
    table = pd.DataFrame({"brand": ["Apple", "APPLE", "Nokia"] * 4, "price": np.arange(12) / 7})
    [notice] = sg.analyze(table).notices()
    assert 'Column "brand" has both "APPLE" and "Apple"' in notice.text


def test_halves_round_as_in_a_spreadsheet():
    assert [phrases.number(x) for x in (23.65, -102.5, 51_380.5)] == ["23.7", "-103", "51,381"]
    assert [phrases.percent(0.125), phrases.score(0.125), phrases.score(-0.001)] == ["13%", "0.13", "0.00"]
