"""A model reads an ambiguous column as the fitted table was written, in every way of scoring."""

import shlex

import duckdb
import pandas as pd
import pytest

import segmentation as sg
from dashboard.backend import Backend
from dashboard.workspace import Workspace
from segmentation.export import reproduce

AMOUNTS = [1182, 1204, 1251, 1307, 8182, 8260, 8305]
SEGMENTS = [1, 1, 1, 1, 2, 2, 2]
WITH_POINTS = [f"{amount:,}".replace(",", ".") for amount in AMOUNTS]
WITH_COMMAS = [f"{amount:,}" for amount in AMOUNTS]


def fitted(cells, **settings):
    return sg.analyze(pd.DataFrame({"x": cells}), ["x"], k_max=2, **settings).at(2).model


@pytest.fixture(scope="module")
def german():
    return fitted([f"{cell},00" for cell in WITH_POINTS])


@pytest.mark.parametrize("separator", [",", ";"])
@pytest.mark.parametrize("neighbour", ["a", "2.5", "2,5"])
@pytest.mark.parametrize(("cells", "ending"), [(WITH_POINTS, ",00"), (WITH_COMMAS, ".00")])
def test_the_fitted_decimal_mark_outranks_every_guess(tmp_path, cells, ending, neighbour, separator):
    model, path = fitted([cell + ending for cell in cells]), tmp_path / "new.csv"
    new = pd.DataFrame({"x": cells, "other": neighbour})
    new.to_csv(path, sep=separator, index=False)
    scoring = model.score(path)
    assert (scoring.rows["segment"].tolist(), scoring.rows["x"].tolist()) == (SEGMENTS, AMOUNTS)
    assert "ambiguous_column" not in {notice.code for notice in scoring.notices}
    assert model.assign(new)["segment"].tolist() == SEGMENTS
    database = duckdb.connect()
    database.register("new_rows", new)
    assert sorted(database.sql(sg.to_sql(model, "new_rows")).df()["segment"]) == SEGMENTS

    again = sg.refit(model, path)
    again.recipe.save(tmp_path / "recipe.json")
    assert again.model.preparation == model.preparation
    assert sg.analyze(path, recipe=tmp_path / "recipe.json").at(2).model.preparation == model.preparation


def test_the_users_option_and_clear_cells_outrank_the_model(german):
    new = pd.DataFrame({"x": WITH_POINTS})
    assert set(german.assign(new, read=sg.ReadOptions(decimal="."))["segment"]) == {1}
    assert german.assign(pd.DataFrame({"x": ["8.182", "8182.5"]}))["segment"].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("cells", "neighbour", "day"),
    [
        (["02/03/2024"], "31/01/2024", "2024-02-03"),
        (["02.03.2024"], "a", "2024-02-03"),
        ([f"{month:02}/03/2024" for month in range(2, 13)] * 9 + ["13/03/2024"], "a", "2024-02-03"),
    ],
)
def test_the_fitted_date_order_outranks_every_guess(cells, neighbour, day):
    model = fitted(["01/30/2024", "01/31/2024", "12/29/2024", "12/30/2024"])
    new = pd.DataFrame({"x": cells, "other": neighbour})
    assert pd.Timestamp(model.rows_of(new).column("x").values[0], unit="D") == pd.Timestamp(day)
    told = model.rows_of(new, read=sg.ReadOptions(date_order="dmy"))
    assert pd.Timestamp(told.column("x").values[0], unit="D") == pd.Timestamp("2024-03-02")


def test_transactions_are_read_as_they_were_fitted():
    lines = pd.DataFrame({"customer": list("abcdefg"), "date": ["01/31/2024"] * 6 + ["01/30/2024"]})
    model = (
        sg.analyze(lines.assign(amount=[f"{cell},00" for cell in WITH_POINTS]), transactions={}, k_max=2)
        .at(2)
        .model
    )
    new = lines.assign(amount=WITH_POINTS, date=["02/03/2024"] * 6 + ["02/01/2024"], sent="28/02/2024")
    for rows in (model.assign(new), sg.refit(model, new).rows):
        assert (rows["monetary"].tolist(), rows["recency"].tolist()) == (AMOUNTS, [1] * 6 + [3])


def test_a_refit_totals_in_the_fitted_mark(german):
    model = german.but(recipe=german.recipe.but(total="spend"))
    result = sg.refit(model, pd.DataFrame({"x": WITH_POINTS, "spend": WITH_POINTS}))
    assert result.segments["spend (total)"].sum() == sum(AMOUNTS)


def test_the_command_line_and_the_code_that_repeats_a_refit(german, run, tmp_path):
    german.save("model.json")
    pd.DataFrame({"x": WITH_POINTS, "shop": "a"}).to_csv("new.csv", index=False)
    assert run("assign model.json new.csv --out scored.csv")[0] == 0
    assert pd.read_csv("scored.csv")["segment"].tolist() == SEGMENTS
    assert run("fit new.csv --from-model model.json --out next")[0] == 0
    assert sg.Model.load("next/model.json").preparation == german.preparation

    again, scope = sg.refit(german, "new.csv"), {}
    assert run(shlex.join(shlex.split(reproduce.command(again).replace("\\\n", ""))[1:]))[0] == 0
    assert sg.Model.load("results/model.json").preparation == german.preparation
    exec(reproduce.python(again), scope)
    assert scope["result"].model.preparation == german.preparation


def test_the_dashboard_scores_and_refits_in_the_fitted_mark(german, tmp_path):
    pd.DataFrame({"x": WITH_POINTS, "other": 2.5}).to_csv(tmp_path / "new.csv", index=False)
    backend = Backend(Workspace(tmp_path / "workspace"))
    key = backend.open_sample("phones")
    with (tmp_path / "new.csv").open("rb") as stream:
        backend.workspace.attach(key, stream, "new.csv")
    saved = backend.workspace.get(key)
    assert backend.scoring(saved, german).assignment.segment.tolist() == SEGMENTS
    recipe = german.recipe_for(backend.new_rows(saved, german), saved.decisions.new_read)
    key = backend.workspace.create(saved.new_file, "new.csv", recipe=recipe, k=2, earlier=german)
    assert backend.shown(backend.workspace.get(key)).result.model.preparation == german.preparation
