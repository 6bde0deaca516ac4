"""What can be asked of a workspace, and done to it.

Every edit is one transaction that changes its own field, so two tabs never undo each other.
"""

import json
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import IO

from dashboard.workspace import database
from dashboard.workspace.files import Files, new_id
from dashboard.workspace.fits import Fits
from dashboard.workspace.records import (
    Damaged,
    Saved,
    StoredFit,
    Unavailable,
    analysis_of,
    read_analysis,
    read_fit,
)
from segmentation.core import phrases
from segmentation.core.documents import atomically
from segmentation.core.notices import Option, SegmentationError
from segmentation.features.recipe import Recipe
from segmentation.model import Model
from segmentation.tables import ReadOptions


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self._database = self.folder / "workspace.sqlite"
        self._fits = Fits()
        with self._guarded():
            self._files = Files(self.folder)
            is_new = not self._database.exists() or not self._database.stat().st_size
            self._on_opening = database.prepare(self._database)
            if is_new and (uploads := self._files.count_uploads()):
                self._on_opening = (
                    f"{self._database} was missing or empty, so no saved analysis is listed; restore it from "
                    f"a backup, or take your {phrases.count(uploads, 'file')} from {self._files.uploads}."
                )
        self._tidy()

    def problems(self) -> list[str]:
        """A sentence for everything stored that cannot be read."""
        try:
            with self._transaction(write=False) as db:
                fits = self._fits.damaged(db)
            return [str(found) for found in (self._on_opening, *self.damaged(), *fits) if found]
        except SegmentationError as error:
            return [error.worded(options=False)]

    def path(self, file: str) -> Path:
        return self._files.uploads / file

    def create(
        self,
        source: IO[bytes] | str,
        name: str,
        *,
        recipe: Recipe | None = None,
        k: int | None = None,
        inherited: Model | None = None,
    ) -> str:
        """A new analysis of a stream, or of a file that is already stored; returns its id."""
        key, documents = new_id(), ((recipe or Recipe()).to_json(), inherited and inherited.to_json())
        with self._storing(source, name) as (db, file):
            db.execute(
                "INSERT INTO analyses (id, name, file, k, opened, recipe, inherited) "
                "VALUES (?, ?, ?, ?, ?, ?, ?)",
                (key, name, file, k, time.time(), *documents),
            )
        return key

    def create_fitted(self, stream: IO[bytes], name: str, model: Model) -> str:
        """A new analysis that shows a table with a model fitted elsewhere."""
        key = self.create(stream, name, recipe=model.recipe, k=model.k)
        self.add_fit(key, model, edited=True)
        return key

    def restore_upload(self, stream: IO[bytes], name: str) -> None:
        """Store a file again for the analyses that have lost it."""
        with self._storing(stream, name) as (db, file):
            _discard(db, file)
        self._tidy()

    def attach(self, key: str, stream: IO[bytes], name: str) -> None:
        """Keep a file of new rows to score, in place of the last one."""
        with self._storing(stream, name) as (db, file):
            _discard(db, read_analysis(db, key).new_file)
            db.execute(
                "UPDATE analyses SET new_file = ?, new_name = ?, new_read = NULL WHERE id = ?",
                (file, name, key),
            )
        self._tidy()

    def set_new_read(self, key: str, options: ReadOptions) -> None:
        with self._transaction() as db:
            db.execute("UPDATE analyses SET new_read = ? WHERE id = ?", (json.dumps(asdict(options)), key))

    def get(self, key: str) -> Saved:
        with self._transaction(write=False) as db:
            return read_analysis(db, key)

    def all(self) -> list[Saved]:
        """The analyses that can be read, last opened first."""
        return [found for found in self._analyses() if isinstance(found, Saved)]

    def damaged(self) -> list[Damaged]:
        """The others."""
        return [found for found in self._analyses() if isinstance(found, Damaged)]

    def touch(self, key: str) -> None:
        # Looking at an analysis must work on a full disk.
        with suppress(SegmentationError), self._transaction() as db:
            db.execute("UPDATE analyses SET opened = ? WHERE id = ?", (time.time(), key))

    def delete(self, key: str) -> bool:
        """Delete an analysis, damaged or not. Tells whether a file of its data went with it."""
        with self._transaction() as db:
            files = db.execute("SELECT file, new_file FROM analyses WHERE id = ?", (key,)).fetchone()
            if files is None:
                return False
            # Downloads go first: on a full disk, that makes the room which the transaction needs.
            self._files.remove_downloads(key)
            _discard(db, *files)
            db.execute("DELETE FROM analyses WHERE id = ?", (key,))
            is_last = any(file and not _is_used(db, file) for file in files)
        self._tidy()
        return is_last

    def set_k(self, key: str, k: int) -> None:
        with self._transaction() as db:
            db.execute("UPDATE analyses SET k = ? WHERE id = ?", (k, read_analysis(db, key).id))

    def change_recipe(self, key: str, change: Callable[[Recipe], Recipe]) -> None:
        with self._transaction() as db:
            recipe = change(read_analysis(db, key).recipe)
            db.execute("UPDATE analyses SET recipe = ? WHERE id = ?", (recipe.to_json(), key))

    def inherit(self, key: str, model: Model) -> None:
        """Let the next fit take this model's k, and its names where segments match."""
        with self._transaction() as db:
            db.execute(
                "UPDATE analyses SET inherited = ?, k = ? WHERE id = ?", (model.to_json(), model.k, key)
            )

    def fit(self, fit: str) -> StoredFit:
        with self._transaction(write=False) as db:
            return read_fit(db, fit)

    def last_fit(self, saved: Saved) -> StoredFit | None:
        """The fit that was shown last, if there is one and it can be read."""
        with suppress(Unavailable):
            return self.fit(saved.last_fit or "")
        return None

    def find_fit(self, key: str, recipe: Recipe, k: int | None) -> StoredFit | None:
        """The stored fit that this recipe gives at k or, with None, at any k."""
        with self._transaction(write=False) as db:
            return self._fits.find(db, key, recipe, k)

    def add_fit(self, key: str, model: Model, *, edited: bool, parent: str | None = None) -> StoredFit:
        """Store a new fit. If another tab was first, its fit stands."""
        with self._transaction() as db:
            read_analysis(db, key)
            return self._fits.find(db, key, model.recipe, model.k) or self._fits.add(
                db, key, model, edited=edited, parent=parent
            )

    def mark_shown(self, fit: StoredFit, earlier: Model | None) -> None:
        """Record that this fit is now the one shown, and which came before; unless the user has moved on."""
        with self._transaction() as db:
            saved = read_analysis(db, fit.analysis)
            if saved.k not in (None, fit.model.k) or saved.recipe.fit_key() != fit.model.recipe.fit_key():
                return
            db.execute("UPDATE fits SET earlier = ? WHERE id = ?", (earlier and earlier.to_json(), fit.id))
            db.execute(
                "UPDATE analyses SET last_fit = ?, inherited = NULL WHERE id = ?", (fit.id, fit.analysis)
            )

    def change_model(self, fit: str, change: Callable[[Model], Model], *, by_user: bool = False) -> None:
        with self._transaction() as db:
            model = change(read_fit(db, fit).model).to_json()
            db.execute("UPDATE fits SET model = ?, edited = edited OR ? WHERE id = ?", (model, by_user, fit))

    def export_path(self, key: str, token: str) -> Path:
        """Where a finished download waits."""
        return self._files.exports / self.get(key).id / token

    @contextmanager
    def exporting(self, key: str, token: str) -> Iterator[Path]:
        """Give a scratch path for a download, once old ones have made room."""
        self._tidy()
        path = self.export_path(key, token)
        with self._guarded():
            path.parent.mkdir(mode=0o700, exist_ok=True)
            with atomically(path) as scratch:
                yield scratch

    def _analyses(self) -> Iterator[Saved | Damaged]:
        with self._transaction(write=False) as db:
            rows = db.execute("SELECT * FROM analyses ORDER BY opened DESC").fetchall()
        for row in rows:
            try:
                yield analysis_of(row)
            except Damaged as damage:
                yield damage

    @contextmanager
    def _storing(self, source: IO[bytes] | str, name: str) -> Iterator[tuple[sqlite3.Connection, str]]:
        """A transaction in which to refer to a file, which is whole on disk before that commits."""
        if isinstance(source, str):
            with self._transaction() as db:
                yield db, source
            return
        with (
            self._guarded(),
            self._files.receiving(source, name) as (scratch, file),
            self._transaction() as db,
        ):
            yield db, file
            if not self.path(file).exists():
                scratch.replace(self.path(file))

    def _tidy(self) -> None:
        """Remove old downloads, and discarded uploads that no analysis uses. A failure can wait."""
        # The transaction keeps another process from taking up an upload between the check and its removal.
        with suppress(SegmentationError), self._transaction() as db:
            self._files.remove_stale(str(row["id"]) for row in db.execute("SELECT id FROM analyses"))
            for (file,) in db.execute("SELECT file FROM discarded").fetchall():
                if _is_used(db, file) or self._files.remove_upload(file):
                    db.execute("DELETE FROM discarded WHERE file = ?", (file,))

    @contextmanager
    def _transaction(self, *, write: bool = True) -> Iterator[sqlite3.Connection]:
        with self._guarded(), database.transaction(self._database, write=write) as db:
            yield db

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.DatabaseError) as error:
            cause = getattr(error, "strerror", None) or error
            if database.is_damage(error):
                raise SegmentationError(
                    f"{self._database} is damaged ({cause}); start the dashboard again, and it keeps "
                    "whatever can be read."
                ) from error
            raise SegmentationError(
                f"Could not use the workspace {self.folder} ({cause}); "
                "free some space, or start with another folder",
                Option("workspace"),
                ".",
            ) from error


def _discard(db: sqlite3.Connection, *files: str | None) -> None:
    db.executemany("INSERT OR IGNORE INTO discarded VALUES (?)", [(file,) for file in files if file])


def _is_used(db: sqlite3.Connection, file: str) -> bool:
    return db.execute("SELECT 1 FROM analyses WHERE ? IN (file, new_file)", (file,)).fetchone() is not None
