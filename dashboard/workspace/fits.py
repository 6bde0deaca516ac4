"""Stored fits, which never change. Each has an id, and is found again by comparing its recipe's values."""

import sqlite3
from collections.abc import Container
from contextlib import suppress

from dashboard.workspace.files import new_id
from dashboard.workspace.records import Damaged, StoredFit, Unavailable, read_fit
from segmentation.features.recipe import Recipe
from segmentation.model import Model


class Fits:
    def __init__(self) -> None:
        # Of the fits that were read, since parsing every model is slow.
        self._keys: dict[str, Recipe] = {}

    def add(
        self, db: sqlite3.Connection, analysis: str, model: Model, *, imported: bool, fit: str = ""
    ) -> StoredFit:
        """An `imported` model is of another table, or an edited one, so a recipe and k never find it.

        If it is given an id, `fit`, and that is taken, the one stored first stands unless it is damaged.
        """
        if fit:
            with suppress(Unavailable):
                return read_fit(db, fit)
        row = (fit := fit or new_id(), analysis, model.fitted_k, imported, model.to_json())
        db.execute("INSERT OR REPLACE INTO fits VALUES (?, ?, ?, ?, ?)", row)
        return read_fit(db, fit)

    def find(self, db: sqlite3.Connection, analysis: str, recipe: Recipe, k: int | None) -> StoredFit | None:
        """The first that matches."""
        query = (
            "SELECT id FROM fits WHERE analysis = ? AND k = coalesce(?, k) AND NOT imported ORDER BY rowid"
        )
        wanted = recipe.fit_key()
        for (fit,) in db.execute(query, (analysis, k)).fetchall():
            if self._keys.get(fit, wanted) == wanted:
                with suppress(Unavailable):
                    stored = self._read(db, fit)
                    if self._keys[fit] == wanted:
                        return stored
        return None

    def damaged(self, db: sqlite3.Connection, named: Container[str]) -> list[Damaged]:
        """Those that cannot be read, less any that the user has since replaced at the same k."""
        found: dict[tuple[str, int], Damaged] = {}
        for fit, analysis, k in db.execute("SELECT id, analysis, k FROM fits ORDER BY rowid"):
            try:
                if fit not in self._keys:
                    self._read(db, fit)
            except Damaged as damage:
                found[analysis, k] = damage
            except Unavailable:
                continue
            else:
                # A fit that had the user's words is replaced only by one that has words too.
                if (analysis, k) in found and (fit in named or found[analysis, k].key not in named):
                    del found[analysis, k]
        return list(found.values())

    def _read(self, db: sqlite3.Connection, fit: str) -> StoredFit:
        try:
            stored = read_fit(db, fit)
        except Unavailable:
            self._keys.pop(fit, None)
            raise
        if fit not in self._keys:
            self._keys[fit] = stored.model.recipe.fit_key()
        return stored
