import numpy as np
import pandas as pd
import pytest

import segmentation as sg
from dashboard.views import settings
from dashboard.wiring import Page

RNG = np.random.default_rng(0)
PEOPLE = pd.DataFrame(
    {
        "age": RNG.integers(18, 80, 200),
        "spend": RNG.gamma(2, 200, 200).round(2),
        "visits": np.where(np.arange(200) % 9 == 0, np.nan, RNG.integers(0, 30, 200)),
        "town": RNG.choice(["Kyiv", "Lviv", "Odesa"], 200),
    }
)
TWICE = pd.concat([PEOPLE, PEOPLE[:30]], ignore_index=True)
QUICK = {"k_max": 2, "restarts": 1}


def offered(table, **settings):
    return next((n.text for n in sg.analyze(table, **settings).notices() if n.code == "duplicates"), "")


def test_duplicates_are_pointed_out():
    assert offered(TWICE).startswith("30 rows repeat an earlier row, and")
    assert offered(TWICE).endswith("(--count-once).")
    assert offered(TWICE.assign(ID=range(230))).startswith('30 rows repeat an earlier row, apart from "ID"')
    numbered = TWICE.assign(ID=range(230))
    assert offered(pd.concat([numbered, numbered[100:104]])).startswith("34 rows")
    assert offered(TWICE, count_once=True) == ""


def answers(rows, questions, levels):
    mood = RNG.normal(size=(rows, 1))
    values = (mood + RNG.normal(size=(rows, questions)) + levels / 2).clip(0, levels - 1).astype(int) + 1
    return pd.DataFrame(values).add_prefix("q")


@pytest.mark.parametrize(
    "table",
    [
        PEOPLE,
        answers(600, 3, 5),
        answers(600, 10, 2),
        answers(2000, 9, 4).assign(id=range(2000)),
        pd.concat([answers(300, 20, 5), answers(4, 20, 1)]).assign(id=range(304)),
        pd.concat([PEOPLE[["spend", "visits"]], pd.DataFrame({"spend": [0] * 80, "visits": 0})]).assign(
            id=range(280)
        ),
        TWICE.assign(email=[f"p{n}@example.com" for n in range(230)]),
    ],
    ids=["none", "few questions", "yes or no", "with ids", "straight-liners", "never bought", "other people"],
)
def test_rows_that_agree_by_chance_are_no_duplicates(table):
    assert offered(table) == ""


@pytest.mark.parametrize("table", [TWICE, TWICE.assign(ID=range(230))], ids=["exact", "apart from the id"])
def test_counted_once_they_shape_nothing_and_stay_in_the_rows(table):
    once, alone = sg.analyze(table, count_once=True, **QUICK).at(3), sg.analyze(PEOPLE, **QUICK).at(3)
    assert (once.model.centres, once.sizes.tolist()) == (alone.model.centres, alone.sizes.tolist())
    segments = alone.rows["segment"].tolist()
    for rows in (once.rows, once.model.assign(table), sg.refit(once, table).rows):
        assert rows["segment"].tolist() == segments + segments[:30]
        assert rows["segment_note"][200:202].tolist() == [
            "Duplicate of an earlier row; filled in visits",
            "Duplicate of an earlier row",
        ]
    assert once.rows["segment_confidence"][200:].tolist() == once.rows["segment_confidence"][:30].tolist()


def test_respondents_who_agree_by_chance_all_count_even_when_asked():
    table = answers(500, 4, 5).assign(id=range(500))
    assert sg.analyze(table, count_once=True).population.prepared().index.size == 500


def test_the_command_line_and_the_dashboard_count_once(run, upload):
    TWICE.to_csv("people.csv", index=False)
    status, said, _ = run("fit people.csv --count-once --k 2 --k-max 2 --restarts 1 --out out")
    assert (status, "30 rows repeat an earlier row; each" in said) == (0, True)
    assert pd.read_csv("out/rows.csv")["segment"].count() == 230
    assert "230 rows to new.csv, 230 of them" in run("assign out/model.json people.csv --out new.csv")[1]
    backend, key = upload(TWICE)
    settings.count_once.act(Page(backend, key))
    assert backend.analysis(backend.workspace.get(key)).population.prepared().index.size == 200


@pytest.mark.parametrize(
    ("file", "said"),
    [("quikr_car", "94 rows"), ("marketing_campaign", "182 rows"), ("mcdonalds", ""), ("telco_churn", "")],
)
def test_duplicates_of_the_business_files(reference, file, said):
    assert offered(reference / f"business/{file}.csv").partition(" repeat")[0] == said
