import errno
import gc
import io
import sqlite3
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import segmentation as sg
from dashboard.backend import Backend
from dashboard.cache import Cache
from dashboard.rows import GridRows
from dashboard.views import segments, settings
from dashboard.wiring import Page
from dashboard.workspace import Workspace, schema
from segmentation import engine, tables
from segmentation.data import sample_path
from segmentation.figures.row_lists import RowList


@pytest.fixture
def backend(tmp_path):
    return Backend(Workspace(tmp_path))


def show(backend, key, k=None):
    """The page, once it has its fit."""
    if k:
        Page(backend, key).edit("k", lambda decisions: decisions.but(k=k))
    page = Page(backend, key)
    page.shown()
    return page


def rename(shown, segment, name):
    segments.rename.act(shown, segment=segment, value=name)


def change_recipe(backend, key, change):
    Page(backend, key).edit_recipe("the recipe", change)


def test_a_saved_analysis_reopens_without_a_refit(backend, tmp_path, monkeypatch):
    key = backend.open_sample("phones")
    before = show(backend, key).result.assignment(confidence=False).segment
    rename(show(backend, key), 2, "Mine")
    monkeypatch.setattr(engine, "fit", None)
    # As if a later release prepared the table differently.
    monkeypatch.setattr("segmentation.features.encoders.scale.CAP_SD", 2)
    after = show(Backend(Workspace(tmp_path)), key).result
    assert after.names[1] == "Mine"
    assert (after.assignment(confidence=False).segment == before).all()


def test_names_move_with_k_and_come_back(backend):
    key = backend.open_sample("phones")
    show(backend, key, 4)
    three = show(backend, key, 3)
    for segment, name in enumerate(three.result.names, 1):
        rename(three, segment, f"My {name}")
    assert [name for name in show(backend, key, 4).result.names if name.startswith("My")] == ["My Premium"]
    show(backend, key, 10)
    assert "My Premium" in show(backend, key, 4).result.names
    change_recipe(backend, key, lambda recipe: recipe.but(features=["condition"]))
    assert not any(name.startswith("My") for name in show(backend, key, 3).result.names)
    change_recipe(backend, key, lambda recipe: recipe.but(features=["price", "year"]))
    assert show(backend, key).result.names == [f"My {name}" for name in three.result.names]


def test_a_model_fills_gaps_and_its_names_then_stand(backend):
    key = backend.open_sample("phones")
    three = show(backend, key, 3)
    rename(three, 1, "Mine")
    rename(three, 3, "Mine too")
    rename(three, 3, "")
    model = three.result.model.renamed(1, "N1").renamed(2, "N2").renamed(3, "N3")
    fit = backend.workspace.import_model(key, model)
    three.edit("a model", lambda decisions: decisions.with_words_of(fit, model))
    names = show(backend, key).result.names
    assert (names[0], names[2]) == ("Mine", "N3")
    show(backend, key, 4)
    assert show(backend, key, 3).result.names == names


def test_each_fit_keeps_its_id_and_each_revision_its_parent(backend):
    key = backend.open_sample("phones")
    three, four = show(backend, key, 3).fit, show(backend, key, 4).fit
    change_recipe(backend, key, lambda recipe: recipe.with_column("price", weight=2))
    weighted = show(backend, key).fit
    change_recipe(backend, key, lambda recipe: recipe.with_column("price", weight=1.0, alias="cost"))
    assert [show(backend, key, k).fit for k in (4, 3)] == [four, three]
    assert weighted not in (three, four)
    before = backend.workspace.get(key).revision
    assert show(backend, key, 5).saved.revision.parent == before.id


def test_only_the_latest_revisions_are_kept(backend, monkeypatch):
    monkeypatch.setattr("dashboard.workspace.store.MOST_REVISIONS", 3)
    workspace, key = backend.workspace, backend.open_sample("phones")
    for k in (4, 5, 6, 7):
        workspace.edit(key, f"k = {k}", lambda decisions, k=k: decisions.but(k=k))
    assert [workspace.undo(key) for _ in range(3)] == ["k = 7", "k = 6", None]
    assert (workspace.get(key).undo, workspace.get(key).redo) == (None, "k = 6")


def test_a_fit_that_was_left_behind_changes_no_decision(backend):
    key = backend.open_sample("phones")
    slow = Page(backend, key)
    assert slow.saved.decisions.k == 3
    four = show(backend, key, 4)
    assert (slow.result.k, backend.workspace.get(key).revision) == (3, four.saved.revision)


def test_changing_how_returns_count_keeps_other_choices(backend):
    lines = b"customer,date,amount\n" + b"".join(
        b"c%d,2024-01-%02d,%d\n" % (i % 9, i + 1, i - 3) for i in range(28)
    )
    recipe = sg.Recipe(transactions={}, total="monetary").with_column("recency", weight=2)
    key = backend.workspace.create(io.BytesIO(lines), "lines.csv", recipe=recipe)
    settings.set_transactions.act(Page(backend, key), part="returns", value="ignore")
    assert backend.workspace.get(key).recipe == recipe.but(transactions={"returns": "ignore"})


def test_simultaneous_edits_all_stand(backend):
    shown = show(backend, backend.open_sample("phones"), 8)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: rename(shown, n, f"Tab {n}"), range(1, 9)))
    assert show(backend, shown.analysis).result.names == [f"Tab {n}" for n in range(1, 9)]


def test_data_goes_with_its_last_analysis(backend):
    first, second = backend.open_sample("phones"), backend.open_sample("phones")
    rename(show(backend, second), 1, "Confidential")
    file = backend.workspace.path(backend.workspace.get(first).file)
    backend.delete(first)
    backend.workspace.erase(first)
    assert file.exists()
    backend.delete(second)
    assert file.exists()
    backend.workspace.erase(second)
    left = [path for path in backend.workspace.folder.rglob("*") if path.is_file()]
    assert [path.name for path in left] == ["workspace.sqlite"]
    assert b"Confidential" not in left[0].read_bytes()


def test_a_full_disk_leaves_nothing_half_written(backend, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(sg.SegmentationError, match="No space left"):
        backend.workspace.create(io.BytesIO(b"a,b\n1,2\n"), "a.csv")
    assert backend.workspace.all() == []
    assert list((backend.workspace.folder / "uploads").iterdir()) == []


def test_a_newer_or_unusable_workspace_is_refused(backend, tmp_path):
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
    backend = Backend(Workspace(tmp_path))
    saved = backend.workspace.get(backend.open_sample("phones"))
    gc.disable()
    try:
        analysis = backend.analysis(saved)
        analysis.at(2).summary()
        alive = weakref.ref(analysis.population.prepared())
        del analysis
        for seed in range(1, 13):
            backend.analysis(saved, saved.recipe.but(seed=seed))
        assert alive() is None
    finally:
        gc.enable()
