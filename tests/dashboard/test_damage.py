"""A workspace in a folder that holds other things, and one whose database is lost or damaged."""

import io
import os
import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import segmentation as sg
from dashboard import cli, frame
from dashboard.app import create_app
from dashboard.desk import Desk
from dashboard.workspace import Workspace

NAMED = Path(__file__).parents[1] / "fixtures/version-1-named/workspace"


@pytest.fixture
def folder(tmp_path):
    """Six named fits of shoppers.csv, and a second analysis."""
    folder = shutil.copytree(NAMED, tmp_path / "workspace")
    Workspace(folder).create(io.BytesIO(b"a,b\n1,2\n3,5\n9,4\n"), "other.csv")
    return folder


def files(folder):
    return {path: path.read_bytes() for path in folder.glob("*/**/*") if path.is_file()}


def age(folder):
    for path in folder.rglob("*"):
        os.utime(path, (0, 0))


def execute(folder, statement, *values):
    with closing(sqlite3.connect(folder / "workspace.sqlite")) as db, db:
        db.execute(statement, values)


def shoppers(workspace):
    return next(saved for saved in workspace.all() if saved.name == "shoppers.csv")


def test_the_users_own_files_are_never_deleted(folder):
    key = shoppers(Workspace(folder)).id
    own = ["uploads/customers.csv", "uploads/photos/a.jpg", "uploads/film.part", f"uploads/{'a' * 64}"]
    own += ["exports/2024/q1.xlsx", f"exports/{key}/notes.txt", f"exports/{'b' * 16}/{'c' * 16}.csv"]
    for name in own:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("mine")
    age(folder)
    workspace = Workspace(folder)
    for content in (b"a\n1\n", b"a\n2\n"):
        workspace.attach(key, io.BytesIO(content), "new.csv")
    with workspace.exporting(key, f"{'d' * 16}.csv") as scratch:
        scratch.write_text("download")
    for saved in workspace.all():
        workspace.delete(saved.id)
    assert files(folder) == {folder / name: b"mine" for name in own}


@pytest.mark.parametrize("loss", ["emptied", "deleted", "no rows", "overwritten"])
def test_a_lost_database_deletes_nothing(folder, loss):
    workspace, database = Workspace(folder), folder / "workspace.sqlite"
    with workspace.exporting(shoppers(workspace).id, f"{'d' * 16}.csv") as scratch:
        scratch.write_text("download")
    age(folder)
    before = files(folder)
    if loss == "no rows":
        execute(folder, "DELETE FROM analyses")
    elif loss == "deleted":
        database.unlink()
    else:
        database.write_bytes(b"" if loss == "emptied" else b"junk" * 5000)
    workspace = Workspace(folder)
    assert workspace.all() == []
    assert [str(database) in said for said in workspace.problems()] == ([] if loss == "no rows" else [True])
    workspace.delete(workspace.create(io.BytesIO(b"x\n1\n"), "new.csv"))
    Workspace(folder)
    assert files(folder) == before


def test_an_upload_that_is_open_elsewhere_goes_at_the_next_start(folder, monkeypatch):
    def as_on_windows(path, **options):
        raise PermissionError

    workspace = Workspace(folder)
    saved = shoppers(workspace)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", as_on_windows)
        workspace.delete(saved.id)
    assert workspace.path(saved.file).exists()
    assert not Workspace(folder).path(saved.file).exists()


def test_a_lost_upload_is_named_and_comes_back_with_its_file(folder, tmp_path):
    desk = Desk(Workspace(folder))
    saved = shoppers(desk.workspace)
    file = desk.workspace.path(saved.file).rename(tmp_path / "shoppers.csv")
    with pytest.raises(sg.SegmentationError, match=r"lost its copy of shoppers\.csv"):
        desk.current(saved)
    assert cli._open(desk.workspace, file, None) == saved.id
    assert desk.current(saved).model.names[0] == "Weighted 1 of 5"


def test_another_programs_database_is_left_alone(tmp_path):
    execute(tmp_path, "CREATE TABLE invoices (total)")
    before = (tmp_path / "workspace.sqlite").read_bytes()
    with pytest.raises(sg.SegmentationError, match="another program's database"):
        Workspace(tmp_path)
    assert (tmp_path / "workspace.sqlite").read_bytes() == before


@pytest.mark.parametrize(
    "change",
    [
        "recipe = '{'",
        "recipe = CAST(x'fffe80' AS TEXT)",
        "inherited = '[]'",
        "new_read = '[1]'",
        "k = 'three'",
        "opened = 1e99",
        "file = '../workspace.sqlite'",
    ],
)
def test_a_bad_analysis_is_named_and_the_rest_opens(folder, change):
    execute(folder, f"UPDATE analyses SET {change} WHERE name = 'other.csv'")
    desk = Desk(Workspace(folder))
    (damage,) = desk.workspace.damaged()
    assert desk.workspace.problems() == [str(damage)]
    for address in ("/open", f"/a/{damage.key}/data"):
        drawn = str(frame.draw(desk, address, {}))
        assert "The saved analysis of other.csv cannot be read" in drawn
        assert "shoppers.csv" in drawn
    assert desk.current(desk.workspace.get(desk.latest())).model.names[0] == "Weighted 1 of 5"
    desk.delete(damage.key)
    assert Workspace(folder).problems() == []
    assert [saved.name for saved in desk.workspace.all()] == ["shoppers.csv"]


def test_a_bad_fit_is_named_until_it_is_named_anew_and_the_others_open(folder):
    execute(folder, "UPDATE fits SET model = substr(model, 1, 99) WHERE k = 5")
    execute(folder, "UPDATE fits SET earlier = '{'")
    desk = Desk(Workspace(folder))
    workspace, saved = desk.workspace, shoppers(desk.workspace)
    assert "shoppers.csv" in str(frame.draw(desk, "/open", {}))
    anew = desk.current(saved)
    assert anew.model.k == 5
    layout = str(create_app(workspace).layout())
    assert "The saved fit of shoppers.csv at k = 5 cannot be read" in layout
    seven = workspace.find_fit(saved.id, saved.recipe, 7)
    assert (seven.model.names[0], seven.earlier) == ("Weighted 1 of 7", None)
    workspace.change_model(anew.id, lambda model: model.renamed(1, "Again"), by_user=True)
    assert workspace.problems() == []


def test_a_database_that_was_cut_short_gives_up_what_it_has(tmp_path):
    folder = shutil.copytree(NAMED, tmp_path / "workspace")
    cut = (folder / "workspace.sqlite").read_bytes()[:-10_000]
    (folder / "workspace.sqlite").write_bytes(cut)
    workspace = Workspace(folder)
    (kept,) = folder.glob("workspace-damaged-*.sqlite")
    assert kept.read_bytes() == cut
    assert f"kept as {kept.name}; 1 of its analyses could be read" in workspace.problems()[0]
    plain = sg.Recipe(features=["spend", "visits"])
    assert workspace.find_fit(shoppers(workspace).id, plain, 7).model.names[6] == "Plain 7 of 7"
    assert Workspace(folder).problems() == []


@pytest.mark.parametrize("version", ["released", "present"])
def test_any_damaged_page_leaves_a_workspace_that_opens_and_says_what_is_lost(folder, version):
    def names(workspace):
        with closing(sqlite3.connect(folder / "workspace.sqlite")) as db:
            fits = [
                fit
                for (fit,) in db.execute(
                    "SELECT id FROM fits JOIN (SELECT id AS analysis FROM analyses) USING (analysis)"
                )
            ]
        return [workspace.fit(fit).model.names for fit in fits], len(workspace.all())

    whole = ((NAMED if version == "released" else folder) / "workspace.sqlite").read_bytes()
    (folder / "workspace.sqlite").write_bytes(whole)
    expected, uploads, told = names(Workspace(folder)), files(folder), 0
    for start in range(0, len(whole), 4096):
        junk = random.Random(start).randbytes(4096)
        (folder / "workspace.sqlite").write_bytes(whole[:start] + junk + whole[start + 4096 :])
        workspace = Workspace(folder)
        told += bool(workspace.problems())
        assert workspace.problems() or names(workspace) == expected
        workspace.delete(workspace.create(io.BytesIO(b"x\n1\n"), "new.csv"))
        assert files(folder) == uploads
    assert told >= 10
