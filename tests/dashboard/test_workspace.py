import errno
import gc
import io
import sqlite3
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest
from segmentation.data import sample_path

import segmentation as sg
from dashboard.cache import Cache
from dashboard.desk import Desk
from dashboard.rows import GridRows
from dashboard.views import settings
from dashboard.wiring import Page
from dashboard.workspace import Workspace, schema
from segmentation import engine, tables
from segmentation.figures.row_lists import RowList


@pytest.fixture
def desk(tmp_path):
    return Desk(Workspace(tmp_path))


def show(desk, key, k=None):
    if k:
        desk.workspace.set_k(key, k)
    return desk.shown(desk.current(desk.workspace.get(key)).id)


def rename(desk, shown, segment, name):
    desk.workspace.change_model(shown.fit.id, lambda model: model.renamed(segment, name), by_user=True)


def test_a_saved_analysis_reopens_without_a_refit(desk, tmp_path, monkeypatch):
    key = desk.open_sample("phones")
    before = show(desk, key).result.assignment(confidence=False).segment
    rename(desk, show(desk, key), 2, "Mine")
    monkeypatch.setattr(engine, "fit", None)
    # As if a later release prepared the table differently.
    monkeypatch.setattr("segmentation.features.encoders.scale.CAP_SD", 2)
    after = show(Desk(Workspace(tmp_path)), key).result
    assert after.names[1] == "Mine"
    assert (after.assignment(confidence=False).segment == before).all()


def test_names_move_with_k_and_come_back(desk):
    key = desk.open_sample("phones")
    show(desk, key, 4)
    three = show(desk, key, 3)
    for segment, name in enumerate(three.result.names, 1):
        rename(desk, three, segment, f"My {name}")
    assert [name for name in show(desk, key, 4).result.names if name.startswith("My")] == ["My Premium"]
    show(desk, key, 10)
    assert "My Premium" in show(desk, key, 4).result.names
    desk.change_recipe(key, lambda recipe: recipe.but(features=["condition"]))
    assert not any(name.startswith("My") for name in show(desk, key, 3).result.names)
    desk.change_recipe(key, lambda recipe: recipe.but(features=["price", "year"]))
    assert show(desk, key).result.names == [f"My {name}" for name in three.result.names]


def test_a_model_fills_gaps_and_its_names_then_stand(desk):
    key = desk.open_sample("phones")
    four = show(desk, key, 4)
    for segment in range(1, 5):
        rename(desk, four, segment, f"Four {segment}")
    three = show(desk, key, 3)
    rename(desk, three, 1, "Mine")
    rename(desk, three, 3, "")
    desk.workspace.inherit(key, three.fit.model.renamed(1, "N1").renamed(2, "N2").renamed(3, "N3"))
    names = show(desk, key).result.names
    assert (names[0], names[2]) == ("Mine", "N3")
    show(desk, key, 4)
    assert show(desk, key, 3).result.names == names


def test_each_fit_keeps_its_id_and_its_parent(desk):
    key = desk.open_sample("phones")
    three, four = show(desk, key, 3).fit, show(desk, key, 4).fit
    desk.change_recipe(key, lambda recipe: recipe.with_column("price", weight=2))
    weighted = show(desk, key).fit
    desk.change_recipe(key, lambda recipe: recipe.with_column("price", weight=1.0, alias="cost"))
    again = [show(desk, key, k).fit for k in (4, 3)]
    assert [(fit.id, fit.parent) for fit in again] == [(four.id, three.id), (three.id, None)]
    assert weighted.parent == four.id != weighted.id


def test_a_fit_that_was_left_behind_is_not_the_last_one(desk):
    key = desk.open_sample("phones")
    three = show(desk, key)
    desk.current(replace(desk.workspace.get(key), k=4))
    assert desk.workspace.get(key).last_fit == three.fit.id


def test_changing_how_returns_count_keeps_other_choices(desk):
    lines = b"customer,date,amount\n" + b"".join(
        b"c%d,2024-01-%02d,%d\n" % (i % 9, i + 1, i - 3) for i in range(28)
    )
    recipe = sg.Recipe(transactions={}, total="monetary").with_column("recency", weight=2)
    key = desk.workspace.create(io.BytesIO(lines), "lines.csv", recipe=recipe)
    settings.set_transactions.act(Page(desk, key), "returns", "ignore")
    assert desk.workspace.get(key).recipe == recipe.but(transactions={"returns": "ignore"})


def test_simultaneous_edits_all_stand(desk):
    shown = show(desk, desk.open_sample("phones"), 8)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: rename(desk, shown, n, f"Tab {n}"), range(1, 9)))
    assert desk.shown(shown.fit.id).result.names == [f"Tab {n}" for n in range(1, 9)]


def test_data_goes_with_its_last_analysis(desk):
    first, second = desk.open_sample("phones"), desk.open_sample("phones")
    rename(desk, show(desk, second), 1, "Confidential")
    file = desk.workspace.path(desk.workspace.get(first).file)
    desk.delete(first)
    assert file.exists()
    desk.delete(second)
    left = [path for path in desk.workspace.folder.rglob("*") if path.is_file()]
    assert [path.name for path in left] == ["workspace.sqlite"]
    assert b"Confidential" not in left[0].read_bytes()


def test_a_full_disk_leaves_nothing_half_written(desk, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(sg.SegmentationError, match="No space left"):
        desk.workspace.create(io.BytesIO(b"a,b\n1,2\n"), "a.csv")
    assert desk.workspace.all() == []
    assert list((desk.workspace.folder / "uploads").iterdir()) == []


def test_a_newer_or_unusable_workspace_is_refused(desk, tmp_path):
    with closing(sqlite3.connect(tmp_path / "workspace.sqlite")) as db:
        db.execute(f"PRAGMA user_version = {schema.VERSION + 1}")
    with pytest.raises(sg.SegmentationError, match="newer release"):
        Workspace(tmp_path)
    with pytest.raises(sg.SegmentationError, match="--workspace"):
        Workspace(tmp_path / "workspace.sqlite" / "inside a file")


def test_the_cache_keeps_to_its_budget():
    cache = Cache(entries=10, budget=100, weigh=lambda value: value)
    for value in (10, 20, 30, 60):
        cache.get(value, lambda value=value: value)
    assert cache.values() == [60, 30]


def test_grid_filters_match_pandas():
    dataset = tables.read(sample_path("phones"))
    frame = dataset.frame()
    filters = {
        "c4": {"type": "inRange", "filter": 2000, "filterTo": 3000},
        "c2": {"type": "contains", "filter": "GALAXY"},
    }
    request = {
        "startRow": 0,
        "endRow": 500,
        "filterModel": filters,
        "sortModel": [{"colId": "c4", "sort": "desc"}],
    }
    page = GridRows(RowList(dataset, frame.index.to_numpy())).page(request)
    wanted = frame[frame["price"].between(2000, 3000) & frame["model"].str.contains("Galaxy")]
    wanted = wanted.sort_values("price", ascending=False, kind="stable")
    assert [row["c1"] for row in page["rowData"]] == wanted["id"].astype(str).tolist()


def test_an_analysis_that_leaves_the_cache_leaves_memory(tmp_path):
    desk = Desk(Workspace(tmp_path))
    saved = desk.workspace.get(desk.open_sample("phones"))
    gc.disable()
    try:
        analysis = desk.analysis(saved)
        analysis.at(2).summary()
        alive = weakref.ref(analysis.population.prepared())
        del analysis
        for seed in range(1, 13):
            desk.analysis(saved, saved.recipe.but(seed=seed))
        assert alive() is None
    finally:
        gc.enable()
