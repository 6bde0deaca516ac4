"""The second file: bringing it, taking it back, and repeating the movement from a terminal."""

from pathlib import Path

import numpy as np
import pandas as pd

import segmentation as sg


def month(seed):
    rng = np.random.default_rng(seed)
    table = {"visits": rng.poisson(5, 80), "basket": rng.gamma(2, 30, 80).round(2)}
    return pd.DataFrame({"customer_id": rng.permutation(100)[:80] + 500, **table})


def opened(tab, table, name, **settings):
    table.to_csv(name, index=False)
    with Path(name).open("rb") as stream:
        key = tab.workspace.create(stream, name, recipe=sg.Recipe(k_max=3, restarts=2, **settings), k=3)
    return tab.go(f"/a/{key}/segments/movement")


def fetched(tab, action, **arguments):
    (found,) = tab.use(action, **arguments).files
    return tab.client.get(found["address"]).data


def check_command(tab, run):
    Path("model.json").write_bytes(fetched(tab, "movement.download_model"))
    run(tab.text(type="Pre").replace("\\\n", "").removeprefix("segmentation"))
    assert Path("moves.csv").read_bytes() == fetched(tab, "movement.download", suffix=".csv", is_whole=1)


def test_undo_brings_back_the_file_that_another_replaced(tab, run):
    opened(tab, month(0), "march.csv").upload(month(1).to_csv(index=False), "january.csv", to="earlier-rows")
    january = tab.text(type="H1")
    assert tab.told is None
    assert "in place of january.csv" in tab.text()
    assert "in place of january.csv" in tab.visit("export/score").text()
    assert "january.csv, the earlier file" in tab.text(type="H1")
    tab.upload(month(2).to_csv(index=False), "april.csv", to="new-rows").visit("segments/movement")
    assert tab.told.startswith("april.csv replaces january.csv")
    assert "from march.csv to april.csv" in tab.text(type="H1")
    assert tab.restart().use("frame.undo").text(type="H1") == january
    # Once nothing can bring April back, its data goes.
    tab.use("movement.set_order", "later").workspace.tidy()
    assert len(list((tab.folder / "uploads").iterdir())) == 2


def test_the_shown_command_repeats_the_movement_of_two_files(tab, run):
    month(1).rename(columns={"customer_id": "Client ID"}).to_csv("last month.csv", index=False)
    opened(tab, month(0), "march.csv", derive={"spend": "visits * basket"}, where="visits > 2")
    tab.visit("segments").use("reshaping.split", "2", segment=1)
    tab.upload(Path("last month.csv").read_bytes(), "last month.csv", to="earlier-rows")
    assert '"Client ID" of last month.csv is taken for "customer_id"' in tab.text()
    check_command(tab, run)


def test_the_shown_command_repeats_the_movement_between_two_dates(tab, run):
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2026-01-01") + pd.to_timedelta(rng.integers(0, 90, 300), "D")
    orders = {"customer_id": rng.integers(100, 160, 300), "date": days, "amount": rng.gamma(2, 30, 300)}
    opened(tab, pd.DataFrame(orders).round({"amount": 2}), "orders.csv", transactions={})
    assert "not a date" in tab.use("movement.set_date", "31/1", is_later=0, may_fail=True).problem
    assert "from 2026-01-31 to" in tab.use("movement.set_date", " 2026-01-31", is_later=0).text(type="H1")
    check_command(tab, run)


def test_without_an_id_no_empty_menu_is_offered(tab, run):
    tables = [month(seed).drop(columns="customer_id") for seed in (0, 1)]
    opened(tab, tables[0], "march.csv").upload(tables[1].to_csv(index=False), "old.csv", to="earlier-rows")
    assert "bring both files with a column that says who a row is" in tab.text()
    assert not tab.controls("movement.set_id")
