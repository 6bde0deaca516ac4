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
from dashboard import cli
from dashboard.app import create_app
from dashboard.backend import Backend
from dashboard.views import segments
from dashboard.wiring import Page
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


def erase(workspace, key):
    workspace.delete(key)
    workspace.erase(key)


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
        erase(workspace, saved.id)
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
    erase(workspace, workspace.create(io.BytesIO(b"x\n1\n"), "new.csv"))
    Workspace(folder)
    assert files(folder) == before


def test_an_upload_that_is_open_elsewhere_goes_at_the_next_start(folder, monkeypatch):
    def as_on_windows(path, **options):
        raise PermissionError

    workspace = Workspace(folder)
    saved = shoppers(workspace)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", as_on_windows)
        erase(workspace, saved.id)
    assert workspace.path(saved.file).exists()
    assert not Workspace(folder).path(saved.file).exists()


def test_a_lost_upload_is_named_and_comes_back_with_its_file(folder, tmp_path):
    backend = Backend(Workspace(folder))
    saved = shoppers(backend.workspace)
    file = backend.workspace.path(saved.file).rename(tmp_path / "shoppers.csv")
    with pytest.raises(sg.SegmentationError, match=r"lost its copy of shoppers\.csv"):
        backend.shown(saved)
    assert cli._open(backend.workspace, file, None) == saved.id
    assert backend.shown(saved).result.names[0] == "Weighted 1 of 5"


def test_another_programs_database_is_left_alone(tmp_path):
    execute(tmp_path, "CREATE TABLE invoices (total)")
    before = (tmp_path / "workspace.sqlite").read_bytes()
    with pytest.raises(sg.SegmentationError, match="another program's database"):
        Workspace(tmp_path)
    assert (tmp_path / "workspace.sqlite").read_bytes() == before


@pytest.mark.parametrize(
    "change",
    [
        "revisions SET decisions = '{'",
        "revisions SET decisions = CAST(x'fffe80' AS TEXT)",
        "revisions SET decisions = json_set(decisions, '$.chosen', '{')",
        "revisions SET decisions = json_set(decisions, '$.identities', 1)",
        "revisions SET decisions = json_set(decisions, '$.new_read', json('[1]'))",
        "revisions SET decisions = json_set(decisions, '$.k', 'three')",
        "analyses SET revision = 'one'",
        "analyses SET opened = 1e99",
        "analyses SET file = '../workspace.sqlite'",
    ],
)
def test_a_bad_analysis_is_named_and_the_rest_opens(folder, tab, change):
    column = "id" if change.startswith("analyses") else "analysis"
    execute(folder, f"UPDATE {change} WHERE {column} = (SELECT id FROM analyses WHERE name = 'other.csv')")
    backend = Backend(Workspace(folder))
    (damage,) = backend.workspace.damaged()
    assert backend.workspace.problems() == [str(damage)]
    for address in ("/open", f"/a/{damage.key}/data"):
        drawn = tab.go(address).text()
        assert "The saved analysis of other.csv cannot be read" in drawn
        assert "shoppers.csv" in drawn
    assert backend.shown(backend.workspace.get(backend.latest())).result.names[0] == "Weighted 1 of 5"
    backend.delete(damage.key)
    assert Workspace(folder).problems() == []
    assert [saved.name for saved in backend.workspace.all()] == ["shoppers.csv"]


def test_a_bad_fit_is_named_until_it_is_named_anew_and_the_others_open(folder, tab):
    execute(folder, "UPDATE fits SET model = substr(model, 1, 99) WHERE k = 5")
    backend = Backend(Workspace(folder))
    workspace, saved = backend.workspace, shoppers(backend.workspace)
    assert "shoppers.csv" in tab.restart().text()
    anew = Page(backend, saved.id)
    assert anew.result.k == 5
    layout = str(create_app(workspace).layout())
    assert "The saved fit of shoppers.csv at k = 5 cannot be read" in layout
    segments.rename.act(anew, segment=1, value="Again")
    workspace.edit(saved.id, "k", lambda decisions: decisions.but(k=7))
    assert Page(backend, saved.id).result.names[0] == "Weighted 1 of 7"
    assert workspace.problems() == []


def test_a_bad_revision_is_named_and_the_one_before_it_opens(folder):
    workspace = Workspace(folder)
    key = shoppers(workspace).id
    workspace.edit(key, "k", lambda decisions: decisions.but(k=7))
    execute(folder, "UPDATE revisions SET decisions = '{' WHERE title = 'k'")
    assert "The last edits to shoppers.csv cannot be read" in workspace.problems()[0]
    assert Page(Backend(workspace), key).result.names[0] == "Weighted 1 of 5"
    workspace.edit(key, "k", lambda decisions: decisions.but(k=2))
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
    key = shoppers(workspace).id
    workspace.edit(key, "k", lambda decisions: decisions.but(chosen=plain, k=7))
    assert Page(Backend(workspace), key).result.names[6] == "Plain 7 of 7"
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
        return [workspace.fit(fit).model.names for fit in fits], [
            saved.decisions for saved in workspace.all()
        ]

    whole = ((NAMED if version == "released" else folder) / "workspace.sqlite").read_bytes()
    (folder / "workspace.sqlite").write_bytes(whole)
    expected, uploads, told = names(Workspace(folder)), files(folder), 0
    for start in range(0, len(whole), 4096):
        junk = random.Random(start).randbytes(4096)
        (folder / "workspace.sqlite").write_bytes(whole[:start] + junk + whole[start + 4096 :])
        workspace = Workspace(folder)
        told += bool(workspace.problems())
        assert workspace.problems() or names(workspace) == expected
        erase(workspace, workspace.create(io.BytesIO(b"x\n1\n"), "new.csv"))
        assert files(folder) == uploads
    assert told >= 10
