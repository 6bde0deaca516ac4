"""What a release stored opens, whole, in every later one. The fixtures are synthetic and never change."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import segmentation as sg
from dashboard.backend import Backend
from dashboard.workspace import Workspace, schema

ONE = Path(__file__).parent / "fixtures/version-1"
NAMED = Path(__file__).parent / "fixtures/version-1-named"
SEGMENTS = "312131332321311211111211213213111222121111321231211111111211"


def digits(segments):
    return "".join(map(str, segments))


def test_models_of_version_1():
    model = sg.Model.load(ONE / "model.json")
    assert digits(model.assign(ONE / "listings.csv")["segment"].fillna(0)) == SEGMENTS
    assert (model.names[0], model.segments[0].note) == ("Ядро", "Call first")
    assert not model.score(ONE / "listings.csv").drift.needs_refit
    customers = sg.Model.load(ONE / "rfm-model.json").assign(ONE / "transactions.csv")
    assert digits(customers["segment"]) == "322121123111"


def test_a_recipe_of_version_1():
    recipe = sg.analyze(ONE / "listings.csv", recipe=ONE / "recipe.json").recipe
    assert (len(recipe.features), recipe.label, recipe.choice("price").weight) == (5, "fraud", 2)


def test_a_workspace_of_version_1(tmp_path):
    backend = Backend(Workspace(shutil.copytree(ONE / "workspace", tmp_path / "workspace")))
    (saved,) = backend.workspace.all()
    result = backend.shown(saved).result
    assert digits(result.assignment().segment) == SEGMENTS
    assert (result.names[0], result.model.segments[0].note) == ("Ядро", "Call first")
    assert digits(backend.scoring(saved, result.model).assignment.segment) == SEGMENTS
    backend.workspace.edit(saved.id, "k", lambda decisions: decisions.but(k=2))
    assert backend.shown(backend.workspace.get(saved.id)).result.names[1] == "At two"


# Shows each of the fixture's recipes at each k that was named, with fitting made impossible.
SHOW_ALL = """
import json, sys, pathlib, segmentation as sg, segmentation.engine
from dashboard.backend import Backend
from dashboard.workspace import Workspace
segmentation.engine.fit = None
backend = Backend(Workspace(pathlib.Path(sys.argv[1], "workspace")))
(saved,) = backend.workspace.all()
shown = []
for fit in json.loads(pathlib.Path(sys.argv[1], "expected.json").read_bytes()):
    recipe = sg.Recipe.from_json(json.dumps(fit["recipe"]))
    backend.workspace.edit(saved.id, "k", lambda decisions: decisions.but(chosen=recipe, k=fit["k"]))
    result = backend.shown(backend.workspace.get(saved.id)).result
    segments = "".join(map(str, result.assignment(confidence=False).segment))
    notes = [segment.note for segment in result.model.segments]
    shown.append(fit | {"names": result.names, "notes": notes, "segments": segments})
print(json.dumps([shown, ["added" in kind.model_fields for kind in (sg.Recipe, sg.ColumnChoice)]]))
"""


def test_names_at_every_k_outlast_the_migration_and_then_new_fields(tmp_path):
    stored = shutil.copytree(NAMED, tmp_path / "stored")
    expected = json.loads((NAMED / "expected.json").read_bytes())
    assert [fit["k"] for fit in expected] == [3, 7, 4, 2, 7, 5]

    def show_all(folder, code):
        return json.loads(subprocess.check_output([sys.executable, "-c", SHOW_ALL, folder], cwd=code))

    source = Path(sg.__file__).parent
    assert show_all(stored, source.parent) == [expected, [False, False]]

    # A later release: a copy of the library, with one more field in a recipe and in a column's choices.
    later = shutil.copytree(source, tmp_path / "later/segmentation")
    recipe = later / "features/recipe.py"
    text = recipe.read_text(encoding="utf-8")
    for field in ("    scale: ", "    categorical: "):
        text = text.replace(field, f"    added: int = 0\n{field}")
    recipe.write_text(text, encoding="utf-8")
    for folder in (stored, shutil.copytree(NAMED, tmp_path / "untouched")):
        assert show_all(folder, later.parent) == [expected, [True, True]]


@pytest.mark.parametrize("column", ["analyses.inherited", "fits.earlier"])
def test_the_model_that_a_refit_came_from_outlasts_the_migration(tmp_path, column):
    folder = shutil.copytree(ONE / "workspace", tmp_path / "workspace")
    earlier = sg.analyze(ONE / "listings.csv", ["price"], k_max=2).at(2).renamed(1, "Last month").model
    with closing(sqlite3.connect(folder / "workspace.sqlite")) as db, db:
        db.execute("UPDATE {} SET {} = ?".format(*column.split(".")), (earlier.to_json(),))
    backend = Backend(Workspace(folder))
    result = backend.shown(backend.workspace.all()[0]).result
    assert (result.names[0], result.succession.earlier) == ("Ядро", earlier.segments)


def test_a_migration_that_fails_changes_nothing(tmp_path, monkeypatch):
    def full(db):
        schema._version_2(db)
        raise sqlite3.OperationalError("database or disk is full")

    folder = shutil.copytree(NAMED / "workspace", tmp_path / "workspace")
    monkeypatch.setattr(schema, "MIGRATIONS", (schema._version_1, full))
    with pytest.raises(sg.SegmentationError, match="free some space"):
        Workspace(folder)
    with closing(sqlite3.connect(folder / "workspace.sqlite")) as db:
        assert (schema.version_of(db), db.execute("SELECT count(fit_key) FROM fits").fetchone()) == (1, (6,))
