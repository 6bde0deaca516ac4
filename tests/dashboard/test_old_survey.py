"""A survey that was analysed before there were row weights and ordered answers."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np

from dashboard.backend import Backend
from dashboard.workspace import Workspace
from segmentation.data import sample_path


def test_its_weight_stays_a_feature_and_its_answers_categories(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "fixtures/version-1/workspace", tmp_path / "old")
    features = ["I compare prices before I buy", "weight"]
    recipe = json.dumps({"format": "segmentation-recipe", "version": 1, "features": features})
    shutil.copy(sample_path("survey"), next((folder / "uploads").iterdir()))
    with closing(sqlite3.connect(folder / "workspace.sqlite")) as db, db:
        db.execute("DELETE FROM fits")
        db.execute("UPDATE analyses SET recipe = ?, last_fit = NULL", (recipe,))
    workspace = Workspace(folder)
    population = Backend(workspace).analysis(workspace.all()[0]).population
    assert (population.weights, list(population.recipe.features)) == (None, features)
    assert [encoder.kind for encoder in population.preparation().encoders] == ["category", "number"]
    np.testing.assert_allclose(population.prepared().X[:, -1].std(), 1)
