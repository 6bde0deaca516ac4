"""Following customers from one table to another."""

import numpy as np
import pandas as pd
import pytest

import segmentation as sg
from segmentation.description.following import follow
from segmentation.figures import movement

LOW, HIGH = (1, 10), (9, 90)


def shoppers(**people):
    rows = [(name, *values) for name, values in people.items()]
    return pd.DataFrame(rows, columns=["customer_id", "visits", "basket"])


@pytest.fixture(scope="module")
def model():
    table = pd.DataFrame({"visits": [1, 2, 1, 2, 9, 9], "basket": [10, 12, 14, 11, 90, 85]})
    return sg.analyze(table).at(2).renamed(1, "Light").renamed(2, "Heavy").model


def month(rng, ids):
    return pd.DataFrame(
        {"CustomerID": ids, "visits": rng.poisson(5, len(ids)), "basket": rng.gamma(2, 30, len(ids))}
    )


@pytest.mark.parametrize("seed", range(3))
def test_it_equals_a_join_of_the_scored_tables(seed):
    rng = np.random.default_rng(seed)
    january, february = (month(rng, rng.permutation(400)[:300] + 1000) for _ in range(2))
    february.loc[:4, "basket"] = np.nan
    model = sg.analyze(january, ["visits", "basket"], k_max=2).at(4).model
    before, after = (model.assign(rows)[["CustomerID", "segment"]] for rows in (january, february))
    joined = before.merge(after, on="CustomerID", how="outer", suffixes=("_before", ""))
    found = model.moves(january, february).sort_values("CustomerID", ignore_index=True)
    pd.testing.assert_frame_equal(found[joined.columns], joined)
    crossed = pd.crosstab(joined["segment_before"], joined["segment"]).to_numpy()
    assert (follow(model, january, february).counts[:4, :4] == crossed).all()


def test_by_hand(model):
    earlier = shoppers(a=LOW, b=LOW, c=HIGH, d=HIGH, e=LOW)
    later = shoppers(b=HIGH, a=LOW, c=HIGH, f=LOW, e=(None, None))
    found = follow(model, earlier, later)
    rows = found.frame().set_index("customer_id")
    assert rows["segment_change"].to_dict() == dict(
        zip("bacfed", ["moved", "stayed", "stayed", "new", "unknown", "gone"], strict=True)
    )
    assert rows.loc["e", "segment_note"] == "the later table: Left out: no value for basket and visits"
    assert found.finding() == (
        "1 of 3 (33%) changed segment from the earlier table to the later table. The largest move is of 1, "
        'from "Light" to "Heavy". 1 is new and 1 has gone.'
    )
    assert [[cell.text for cell in row] for row in movement.counts(found).rows] == [
        ["Light", "1", "1", "1", "·"],
        ["Heavy", "·", "1", "·", "1"],
        ["New", "1", "·", "·", "·"],
    ]
    assert found.listed((1, 3)).to_pydict()["customer_id"] == ["d"]
    assert found.listed(None).to_pydict()["basket"] == [90]


def test_repeated_and_missing_ids_are_counted(model):
    earlier = shoppers(a=LOW, b=LOW, c=HIGH)
    later = pd.concat([earlier, shoppers(a=LOW, b=HIGH), shoppers(NULL=LOW)])
    found = follow(model, earlier, later, id="customer_id")
    assert found.frame()["segment_change"].tolist() == ["stayed", "unknown", "stayed"]
    missing, repeated = (notice.text for notice in found.notices())
    assert '1 row with no "customer_id"' in missing
    assert "2 ids on several rows" in repeated and "For 1 of them" in repeated


@pytest.mark.parametrize(
    ("then", "now"),
    [
        (["007", "012", "300"], ["7", "12", "300"]),
        (["7", "12", "300"], ["7.0", "12.0", " 300.0"]),
        (
            ["Ann@example.com", "b@example.com", "c@example.com"],
            ["ann@example.com", "B@example.com", "c@example.com"],
        ),
    ],
)
def test_an_id_is_itself_however_it_was_saved(model, then, now):
    earlier, later = (shoppers(**dict.fromkeys(ids, LOW)) for ids in (then, now))
    assert model.moves(earlier, later)["segment_change"].tolist() == ["stayed"] * 3


def test_a_row_number_is_nobody(model):
    rows = shoppers(**{str(n): LOW for n in range(30)}).rename(columns={"customer_id": "Unnamed: 0"})
    with pytest.raises(sg.SegmentationError, match="Found no id"):
        model.moves(rows, rows)
    with pytest.raises(sg.SegmentationError, match='No value of "customer_id" is in both'):
        model.moves(shoppers(a=LOW), shoppers(b=LOW), id="customer_id")


@pytest.fixture(scope="module")
def orders():
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2026-01-01") + pd.to_timedelta(rng.integers(0, 120, 1500), "D")
    who = rng.integers(100, 400, days.size)
    return pd.DataFrame({"customer": who, "date": days, "amount": rng.gamma(2, 20, days.size).round(2)})


def summed(orders, day):
    by_customer = orders[orders["date"] <= day].groupby("customer")
    recency = (pd.Timestamp(day) - by_customer["date"].max()).dt.days + 1
    frequency, monetary = by_customer["date"].nunique(), by_customer["amount"].sum()
    return pd.DataFrame({"recency": recency, "frequency": frequency, "monetary": monetary}).reset_index()


def test_transactions_at_two_dates(orders):
    model = sg.analyze(orders, transactions={}, k_max=2).at(3).model
    dates = "2026-02-15", "2026-04-30"
    found = (
        model.moves(orders, dates=dates).astype({"customer": int}).sort_values("customer", ignore_index=True)
    )
    by_hand = model.moves(*(summed(orders, day) for day in dates), id="customer")
    pd.testing.assert_frame_equal(found, by_hand.sort_values("customer", ignore_index=True))
    # An older file is not counted from the day of the fit.
    of_files = model.moves(orders[orders["date"] <= dates[0]], orders).astype({"customer": int})
    pd.testing.assert_frame_equal(of_files.sort_values("customer", ignore_index=True), found)
    for wrong, cause in [
        (dates[::-1], "not before"),
        (("2025-01-01", dates[1]), "runs from"),
        (("x", "y"), "not a date"),
    ]:
        with pytest.raises(sg.SegmentationError, match=cause):
            model.moves(orders, dates=wrong)


@pytest.mark.parametrize(("earlier", "is_short"), [("2026-01-20", True), ("2026-04-15", False)])
def test_moves_from_a_much_shorter_history_are_put_down_to_it(orders, earlier, is_short):
    model = sg.analyze(orders, transactions={}, k_max=2).at(3).model
    said = " ".join(notice.text for notice in follow(model, orders, dates=(earlier, "2026-04-30")).notices())
    days = (pd.Timestamp(earlier) - orders["date"].min()).days + 1
    assert (f"The time up to {earlier} covers {days} days" in said) == is_short


def test_the_command(run, model, tmp_path):
    model.save(tmp_path / "model.json")
    shoppers(a=LOW, b=LOW).to_csv(tmp_path / "jan.csv", index=False)
    shoppers(a=HIGH, b=LOW, c=LOW).to_csv(tmp_path / "feb.csv", index=False)
    status, out, _ = run("moves model.json jan.csv feb.csv --id customer_id --out moves.csv")
    assert status == 0
    assert out.startswith("1 of 2 (50%) changed segment from jan.csv to feb.csv.")
    assert pd.read_csv("moves.csv")["segment_change"].tolist() == ["moved", "stayed", "new"]
    assert "overwrite the input" in run("moves model.json jan.csv feb.csv --out jan.csv")[2]
    assert "give an earlier and a later table" in run("moves model.json jan.csv")[2]


def test_sql_goes_to_a_file_as_utf8(run, model, tmp_path):
    model.renamed(1, "München").save(tmp_path / "model.json")
    assert run("sql model.json --table t --out q.sql")[:2] == (0, "")
    assert (tmp_path / "q.sql").read_bytes().decode() == run("sql model.json --table t")[1]


@pytest.mark.parametrize("spelling", ["{:07d}", "{}.0", "{:,}", "{:,}.00", "{},0"])
def test_a_whole_number_is_one_id_however_it_was_saved(model, spelling):
    earlier = month(np.random.default_rng(0), np.arange(60) * 37 + 300)
    # Guests make the column one of text.
    saved = [spelling.format(id) for id in earlier["CustomerID"][:30]] + [f"G{n}" for n in range(30)]
    found = follow(model, earlier, earlier.assign(CustomerID=saved)).totals()
    assert (found["stayed"], found["new"], found["gone"]) == (30, 30, 30)


@pytest.mark.parametrize("id", [None, "CustomerID", "client_id"])
def test_an_id_is_followed_under_another_heading(model, id):
    january, february = (month(np.random.default_rng(n), np.arange(40) * 3 + 9 * n) for n in (1, 2))
    found = model.moves(january, february.rename(columns={"CustomerID": "client_id"}), id=id)
    expected = model.moves(january, february).rename(columns={"CustomerID": "client_id"})
    pd.testing.assert_frame_equal(found, expected)


@pytest.mark.parametrize(
    ("before", "after", "codes"),
    [
        (range(100, 140), range(110, 150), []),
        (range(100, 140), range(137, 177), ["few_shared_ids"]),
        (range(1, 41), range(1, 36), ["ids_count_rows"]),
    ],
)
def test_a_doubtful_join_is_called_so(model, before, after, codes):
    rng = np.random.default_rng(0)
    assert [notice.code for notice in follow(model, month(rng, before), month(rng, after)).notices()] == codes


def test_a_fixed_day_is_named():
    table = month(np.random.default_rng(0), range(100, 140))
    table["seen"] = pd.date_range("2026-01-01", periods=40)
    derive = {"quiet": "CURRENT_DATE - seen"}
    model = sg.analyze(table, ["quiet", "visits"], derive=derive, today="2026-03-01").at(2).model
    assert "count to 2026-03-01" in follow(model, table, table).notices()[0].text


def test_a_list_keeps_the_columns_of_an_earlier_list(model):
    table = shoppers(a=LOW, b=HIGH).assign(segment_change="moved")
    names = follow(model, table, table).listed((0, 0)).column_names
    assert len(set(names)) == len(names)
