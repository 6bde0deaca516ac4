"""Stored fits. Each has an id of its own, and is found again by comparing its recipe's values."""

import sqlite3
from contextlib import suppress

from dashboard.workspace.files import new_id
from dashboard.workspace.records import Damaged, StoredFit, Unavailable, read_fit
from segmentation.features.recipe import Recipe
from segmentation.model import Model


class Fits:
    def __init__(self) -> None:
        # Of the fits that were read. What shaped a fit never changes, and parsing every model is slow.
        self._keys: dict[str, Recipe] = {}

    def add(
        self, db: sqlite3.Connection, analysis: str, model: Model, *, edited: bool, parent: str | None
    ) -> StoredFit:
        fit = new_id()
        db.execute(
            "INSERT INTO fits (id, analysis, parent, k, edited, model) VALUES (?, ?, ?, ?, ?, ?)",
            (fit, analysis, parent, model.k, edited, model.to_json()),
        )
        return read_fit(db, fit)

    def find(self, db: sqlite3.Connection, analysis: str, recipe: Recipe, k: int | None) -> StoredFit | None:
        """Of several that match: the one shown last, or else one with the user's words, or the first."""
        query = """SELECT fits.id FROM fits JOIN analyses ON analyses.id = analysis
            WHERE analysis = ? AND fits.k = coalesce(?, fits.k)
            ORDER BY fits.id IS last_fit DESC, edited DESC, fits.rowid"""
        wanted = recipe.fit_key()
        for (fit,) in db.execute(query, (analysis, k)).fetchall():
            if self._keys.get(fit, wanted) == wanted:
                with suppress(Unavailable):
                    stored = self._read(db, fit)
                    if stored.model.recipe.fit_key() == wanted:
                        return stored
        return None

    def damaged(self, db: sqlite3.Connection) -> list[Damaged]:
        """Those that cannot be read, less any that the user has since replaced at the same k."""
        found: dict[tuple[str, int], tuple[Damaged, bool]] = {}
        for fit, analysis, k, edited in db.execute("SELECT id, analysis, k, edited FROM fits ORDER BY rowid"):
            try:
                if fit not in self._keys:
                    self._read(db, fit)
            except Damaged as damage:
                found[analysis, k] = damage, bool(edited)
            except Unavailable:
                continue
            else:
                # A fit that had the user's words is replaced only by one that has words too.
                if (analysis, k) in found and (edited or not found[analysis, k][1]):
                    del found[analysis, k]
        return [damage for damage, _ in found.values()]

    def _read(self, db: sqlite3.Connection, fit: str) -> StoredFit:
        self._keys.pop(fit, None)
        stored = read_fit(db, fit)
        self._keys[fit] = stored.model.recipe.fit_key()
        return stored
