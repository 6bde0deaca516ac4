"""Values against those of like rows."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, precision_score, recall_score

import segmentation as sg
from segmentation import tables
from segmentation.data import sample_path
from segmentation.description import peers
from segmentation.features.population import Population

WORTH = {"Alto": 3000, "Golf": 9000, "Macan": 40000}


def cars(n=400, *, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"id": np.arange(n) + 7000, "model": rng.choice(list(WORTH), n)})
    table["age"] = rng.uniform(0, 12, n).round(1)
    table["fair"] = table["model"].map(WORTH) * 0.9 ** table["age"]
    table["price"] = (table["fair"] * rng.lognormal(0, 0.05, n)).round()
    return table.drop(columns="fair"), table["fair"]


def found(table, value="price", **settings):
    return peers.find(Population(tables.read(table), sg.Recipe(**settings)), value)


def test_a_dear_car_at_half_price_ranks_before_every_cheap_one():
    table, fair = cars()
    planted = table.index[table["model"] == "Macan"][0]
    table.loc[planted, "price"] *= 0.5
    table.index += 10
    rows = sg.analyze(table, ["price", "age"], k_max=2).at(2).against_peers("price")
    assert rows.index.equals(table.index)
    assert np.median(np.abs(rows["expected"].to_numpy() / fair - 1)) < 0.02
    assert rows["ratio"].tolist() == pytest.approx((table["price"] / rows["expected"]).tolist())
    first = rows.iloc[planted]
    assert (first["rank"], first["suspect"], round(first["ratio"], 1)) == (1, True, 0.5)
    like = table.iloc[[int(row) - 1 for row in re.findall(r"row (\d+)", first["like_rows"])]]
    assert like["model"].tolist() == ["Macan"] * 3
    assert (like["age"] - table["age"].iloc[planted]).abs().max() < 1


def test_nothing_that_gives_the_value_away_is_used():
    table, _ = cars()
    table["fraud"] = table.index < 8
    table.loc[table["fraud"], "price"] *= 0.3
    table = table.assign(
        fraud_score=table["fraud"] * 0.9,
        commission=table["price"] * 0.05 + table.index % 7,
        usd=table["price"] * 1.1,
        price_per_year=table["price"] / (1 + table["age"]),
        segment=pd.qcut(table["price"], 3, labels=False) + 1,
        segment_name=pd.qcut(table["price"], 3, labels=["Cheap", "Middle", "Dear"]),
    )
    result = found(table, label="fraud", derive={"per_year": "price / (1 + age)"})
    assert result.used == ["model", "age"]
    assert sorted(result.ranked[:8]) == list(range(8))


def test_a_rows_own_value_and_the_order_of_rows_play_no_part():
    table, _ = cars()
    table["age"] += np.arange(len(table)) * 1e-4
    before = found(table).expected
    shuffled = table.sample(frac=1, random_state=0).iloc[:, ::-1]
    assert found(shuffled).expected == pytest.approx(before[shuffled.index])
    table.loc[5, "price"] = 1
    assert found(table).expected[5] == pytest.approx(before[5])


def test_a_repost_does_not_vouch_for_itself_but_a_price_list_does():
    table, _ = cars()
    table["title"] = table["model"] + " " + table["id"].astype(str) + " in good order"
    table.loc[0, "price"] *= 0.3
    reposted = found(pd.concat([table, table.iloc[[0, 0]]]))
    assert sorted(reposted.ranked[:3]) == [0, 400, 401]
    assert reposted.ratio[0] == pytest.approx(0.3, abs=0.05)
    listed = pd.DataFrame({"product": [*WORTH] * 30, "price": [*WORTH.values()] * 30})
    listed.loc[2, "price"] = 20000
    assert found(listed).suspects.tolist() == [2]


@pytest.mark.parametrize("code", ["sku", "product_id"])
def test_a_products_code_finds_its_peers_but_a_sellers_does_not(code):
    item = np.random.default_rng(0).integers(60, size=700)
    table = pd.DataFrame({code: 5000 + item * 37 % 1000, "seller_id": item + 100, "price": 1.07**item})
    table.loc[:4, "price"] *= 0.6
    result = found(table.round(2).assign(qty=table.index % 5 + 1))
    assert (result.used, sorted(result.suspects)) == ([code, "qty"], list(range(5)))


def test_a_blank_model_or_a_price_of_zero_makes_no_suspect():
    table, _ = cars()
    table.loc[:2, "price"] *= 0.3
    table.loc[10:49, "model"], table.loc[50:54, "price"] = None, 0
    result = found(table)
    assert sorted(result.suspects) == [0, 1, 2]
    assert "too many blanks to judge. Not ranked: 5 rows at zero or below." in result.finding("row")


def test_where_the_answer_is_no():
    table, _ = cars(seed=1)
    assert found(table).suspects.size <= 3
    rng = np.random.default_rng(0)
    table["fraud"] = rng.random(len(table)) < 0.2
    table.loc[:19, "price"] *= 0.3
    result = sg.analyze(table, ["price", "age"], "fraud", peers="price", k_max=2).at(2)
    assert result.finding("peers").endswith("Picking at random could do as well.")
    table["price"] = rng.permutation(table["price"])
    assert "say little about price" in found(table).finding("row")


def test_brands_that_age_at_different_rates():
    table, _ = cars(3000)
    table["price"] *= np.where(table["model"] == "Macan", 0.85 ** table["age"], 1)
    assert found(table).spread < 0.08


@pytest.mark.parametrize(
    ("value", "cause"),
    [("model", "not an amount"), ("balance", "zero or negative"), ("prize", "did you mean")],
)
def test_values_that_have_no_ratio(value, cause):
    with pytest.raises(sg.SegmentationError, match=cause):
        found(cars()[0].assign(balance=np.arange(400) - 200), value)


@pytest.mark.parametrize(
    ("file", "value", "least"), [("quikr_car", "Price", 0.45), ("used_devices", "normalized_used_price", 0.9)]
)
def test_prices_cut_in_real_listings(reference, file, value, least):
    dataset = tables.read(reference / "business" / f"{file}.csv")
    table = dataset.frame().assign(**{value: dataset.column(value).values}).dropna(subset=value)
    logged = [name for name in table if name.startswith("normalized")]
    table[logged] = np.exp(table[logged])
    scores = []
    for seed in range(3):
        is_cut = np.random.default_rng(seed).permutation(len(table)) < 0.02 * len(table)
        cut = table.assign(**{value: table[value] * np.where(is_cut, 0.3, 1)})
        scores.append(average_precision_score(is_cut, -found(cut, value).ratio))
    assert np.mean(scores) >= least


def test_the_command_agrees_with_its_file(run, tmp_path):
    status, out, _ = run("fit phones.csv --label fraud --k 3 --k-max 3 --peers price --out results")
    assert status == 0
    listed, table = pd.read_csv("results/suspects.csv"), pd.read_csv(sample_path("phones"))
    assert listed["ratio"].is_monotonic_increasing
    assert (table["id"].iloc[listed["row"] - 2].to_numpy() == listed["id"]).all()
    summary = json.loads((tmp_path / "results/summary.json").read_bytes())["peers"]
    # The label check leaves out what the segments do.
    placed = table[pd.read_csv("results/rows.csv")["segment"].notna()]
    is_listed = placed["id"].isin(listed["id"])
    assert summary["label"]["precision"] == pytest.approx(precision_score(placed["fraud"], is_listed))
    assert summary["label"]["recall"] == pytest.approx(recall_score(placed["fraud"], is_listed))
    assert f"{len(listed)} rows" in out and listed["like_rows"][0] in out
    bargains = table["price"] < 0.4 * table.groupby(["model", "condition"])["price"].transform("median")
    assert table["id"][bargains].isin(listed["id"]).mean() > 0.7


def test_a_list_of_suspects_in_the_way_is_refused_before_the_fit(run, tmp_path, monkeypatch):
    (tmp_path / "results").mkdir()
    (tmp_path / "results/suspects.csv").write_text("mine")
    monkeypatch.setattr(sg.Analysis, "at", lambda *_, **__: pytest.fail("It fitted first."))
    status, _, error = run("fit phones.csv --peers price --out results")
    assert status == 2
    assert "holds suspects.csv" in error
    assert (tmp_path / "results/suspects.csv").read_text() == "mine"


def test_the_terminal_scores_the_chosen_flags_and_gives_each_table_after_its_finding(run):
    line = "fit phones.csv --label fraud --k 3 --k-max 3 --peers price"
    plain, out = run(line)[1], run(f"{line} --flag 3 --out results")[1]
    rows = pd.read_csv("results/rows.csv").dropna(subset="segment")
    recall = recall_score(rows["fraud"], rows["segment"] == 3)
    scored = f"Flagging {(rows['segment'] == 3).sum()} rows finds {recall:.0%} of the positives"
    assert scored not in plain
    assert out.index(scored) < out.index("expected from like rows") < out.index("Like rows")
