"""What can be asked of a workspace, and done to it.

An edit is a function of the latest decisions, so two tabs never undo each other.
"""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO

from dashboard.workspace import database
from dashboard.workspace.decisions import Decisions
from dashboard.workspace.files import Files, new_id
from dashboard.workspace.fits import Fits
from dashboard.workspace.records import Damaged, Deleted, Saved, StoredFit, read_analysis, read_fit, revisions
from segmentation.core import phrases
from segmentation.core.documents import atomically
from segmentation.core.notices import Option, SegmentationError
from segmentation.features.recipe import Recipe
from segmentation.model import Model

# How long a deleted analysis can be brought back, and how long a refused file waits for another reading.
GRACE_MINUTES = 15
MOST_REVISIONS = 500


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
        self.tidy()

    def problems(self) -> list[str]:
        """A sentence for everything stored that cannot be read."""
        try:
            saved = self.all()
            named = {on.fit for each in saved for i in each.decisions.identities for on in i.written_on}
            with self._transaction(write=False) as db:
                fits = self._fits.damaged(db, named)
            edits = (
                f"The last edits to {each.name} cannot be read from workspace.sqlite, being damaged or from "
                "a newer release; it opens as it was before them, so check its names and settings."
                for each in saved
                if each.has_lost_edits
            )
            return [str(found) for found in (self._on_opening, *self.damaged(), *edits, *fits) if found]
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
        earlier: Model | None = None,
    ) -> str:
        """A new analysis of a stream, or of a file that is already stored; returns its id.

        It takes the names of an `earlier` model where segments match, and is compared with it.
        """
        key, decisions = new_id(), Decisions(chosen=(recipe or Recipe()).dated(), k=k)
        with self._storing(source, name) as (db, file):
            _add_analysis(db, key, name, file)
            if earlier:
                fit = self._fits.add(db, key, earlier, imported=True).id
                decisions = decisions.with_words_of(fit, earlier).but(compared_with=fit)
            _add_revision(db, key, None, "", decisions)
        return key

    def create_fitted(self, stream: IO[bytes], name: str, model: Model) -> str:
        """A new analysis that shows a table with a model fitted elsewhere."""
        key = new_id()
        with self._storing(stream, name) as (db, file):
            _add_analysis(db, key, name, file)
            fit = self._fits.add(db, key, model, imported=False).id
            decisions = Decisions(chosen=model.recipe, k=model.fitted_k).with_words_of(fit, model)
            if model.flags is not None:
                decisions = decisions.with_flags(fit, model.flags)
            _add_revision(db, key, None, "", decisions)
        return key

    def restore_upload(self, stream: IO[bytes], name: str) -> None:
        """Store a file again for the analyses that have lost it."""
        with self._storing(stream, name) as (db, file):
            _discard(db, file)
        self.tidy()

    def attach(self, key: str, stream: IO[bytes], name: str, *, is_earlier: bool = False) -> None:
        """Take a second file in place of the last one, which is kept while an undo can bring it back."""
        with self._storing(stream, name) as (db, file):
            before = read_analysis(db, key).revision
            after = before.decisions.with_new_file(file, name, is_earlier=is_earlier)
            if after != before.decisions:
                _add_revision(db, key, before.id, "bringing a second file", after)
        self.tidy()

    def get(self, key: str, *, revision: int | None = None) -> Saved:
        with self._transaction(write=False) as db:
            return read_analysis(db, key, at=revision)

    def all(self) -> list[Saved]:
        """The analyses that can be read, last opened first."""
        return [found for found in self._analyses() if isinstance(found, Saved) and not found.refused]

    def damaged(self) -> list[Damaged]:
        """The others."""
        return [found for found in self._analyses() if isinstance(found, Damaged)]

    def touch(self, key: str) -> None:
        # Looking at an analysis must work on a full disk.
        with suppress(SegmentationError), self._transaction() as db:
            db.execute("UPDATE analyses SET opened = ? WHERE id = ?", (time.time(), key))

    def mark_refused(self, key: str, *, is_refused: bool) -> None:
        """Whether its file gives no table. An analysis that holds any work is never marked."""
        query = """UPDATE analyses SET refused = :is_refused WHERE id = :key AND (NOT :is_refused OR (
            NOT EXISTS (SELECT 1 FROM fits WHERE analysis = :key)
            AND (SELECT count(*) FROM revisions WHERE analysis = :key) = 1))"""
        with suppress(SegmentationError), self._transaction() as db:
            db.execute(query, {"key": key, "is_refused": is_refused})

    def delete(self, key: str) -> None:
        """Hide an analysis, damaged or not, until `tidy` erases it."""
        # On a full disk, this makes the room which the transaction needs.
        with self._guarded():
            self._files.remove_downloads(key)
        with self._transaction() as db:
            db.execute("UPDATE analyses SET deleted = ? WHERE id = ? AND deleted IS NULL", (time.time(), key))

    def deleted(self) -> list[Deleted]:
        """Last deleted first."""
        query = "SELECT id, name, deleted FROM analyses WHERE typeof(deleted) = 'real' ORDER BY deleted DESC"
        with self._transaction(write=False) as db:
            return [Deleted(key, str(name), when) for key, name, when in db.execute(query)]

    def undelete(self, key: str) -> None:
        with self._transaction() as db:
            if not db.execute("UPDATE analyses SET deleted = NULL WHERE id = ?", (key,)).rowcount:
                raise SegmentationError("That analysis is already erased; open its file again.")

    def erase(self, key: str) -> None:
        """Remove a deleted analysis for good, with its data unless another analysis uses that."""
        with self._transaction() as db:
            if db.execute("SELECT 1 FROM analyses WHERE id = ? AND deleted IS NOT NULL", (key,)).fetchone():
                self._erase(db, key)
        self.tidy()

    def edit(self, key: str, title: str, change: Callable[[Decisions], Decisions]) -> None:
        """Store the changed decisions as a revision. `change` may be slow, and may be called again."""
        while True:
            before = self.get(key).revision
            if (after := change(before.decisions)) == before.decisions:
                return
            with self._transaction() as db:
                if read_analysis(db, key).revision == before:
                    return _add_revision(db, key, before.id, title, after)

    def undo(self, key: str) -> str | None:
        """Step back one revision. Gives the title of the edit, or None if there was none."""
        with self._transaction() as db:
            present = read_analysis(db, key).revision
            if parent := next(revisions(db, key, present.parent or 0), None):
                _point_at(db, key, parent.id)
            return present.title if parent else None

    def redo(self, key: str) -> str | None:
        with self._transaction() as db:
            if child := next(revisions(db, key, read_analysis(db, key).revision.id, forward=True), None):
                _point_at(db, key, child.id)
            return child.title if child else None

    def recent_decisions(self, saved: Saved, *, most: int = 40) -> list[Decisions]:
        """The stored ones of this revision and those before, latest first."""
        with self._transaction(write=False) as db:
            return [each.decisions for each in islice(revisions(db, saved.id, saved.revision.id), most)]

    def fit(self, fit: str) -> StoredFit:
        with self._transaction(write=False) as db:
            return read_fit(db, fit)

    def has_fits(self, key: str) -> bool:
        with self._transaction(write=False) as db:
            return db.execute("SELECT 1 FROM fits WHERE analysis = ?", (key,)).fetchone() is not None

    def find_fit(self, key: str, recipe: Recipe, k: int | None) -> StoredFit | None:
        """The stored fit that this recipe gives at k or, with None, the first that it gave."""
        with self._transaction(write=False) as db:
            return self._fits.find(db, key, recipe, k)

    def add_fit(self, key: str, model: Model) -> StoredFit:
        """Store a new fit. If another tab was first, its fit stands."""
        with self._transaction() as db:
            read_analysis(db, key)
            found = self._fits.find(db, key, model.recipe, model.fitted_k)
            return found or self._fits.add(db, key, model, imported=False)

    def import_model(self, key: str, model: Model, *, fit: str = "") -> str:
        """Store a model of another table, or an edited one, for decisions to name by its id."""
        with self._transaction() as db:
            read_analysis(db, key)
            return self._fits.add(db, key, model, imported=True, fit=fit).id

    def export_path(self, key: str, token: str) -> Path:
        """Where a finished download waits."""
        return self._files.exports / self.get(key).id / token

    @contextmanager
    def exporting(self, key: str, token: str) -> Iterator[Path]:
        """Give a scratch path for a download, once old ones have made room."""
        self.tidy()
        path = self.export_path(key, token)
        with self._guarded():
            path.parent.mkdir(mode=0o700, exist_ok=True)
            with atomically(path) as scratch:
                yield scratch

    def _analyses(self) -> list[Saved | Damaged]:
        found: list[Saved | Damaged] = []
        with self._transaction(write=False) as db:
            for (key,) in db.execute("SELECT id FROM analyses WHERE deleted IS NULL ORDER BY opened DESC"):
                try:
                    found.append(read_analysis(db, key))
                except Damaged as damage:
                    found.append(damage)
        return found

    def _erase(self, db: sqlite3.Connection, key: str) -> None:
        self._files.remove_downloads(str(key))
        _discard(db, *db.execute("SELECT file FROM analyses WHERE id = ?", (key,)).fetchone())
        db.execute("DELETE FROM analyses WHERE id = ?", (key,))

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

    def tidy(self) -> None:
        """Remove old downloads, expired analyses and unused, discarded uploads. A failure can wait."""
        expired = "SELECT id FROM analyses WHERE deleted < :since OR (refused = 1 AND opened < :since)"
        # The transaction keeps another process from taking up an upload between the check and its removal.
        with suppress(SegmentationError), self._transaction() as db:
            for (key,) in db.execute(expired, {"since": time.time() - 60 * GRACE_MINUTES}).fetchall():
                self._erase(db, key)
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


def _add_analysis(db: sqlite3.Connection, key: str, name: str, file: str) -> None:
    query = "INSERT INTO analyses (id, name, file, opened) VALUES (?, ?, ?, ?)"
    db.execute(query, (key, name, file, time.time()))


def _add_revision(db: sqlite3.Connection, key: str, parent: int | None, title: str, new: Decisions) -> None:
    """It takes the place of any that were undone. No id is used twice, so an id tells what a tab has seen."""
    row = key, parent, title, new.to_json(), new.new_file
    added = db.execute("INSERT INTO revisions VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid
    db.execute("DELETE FROM revisions WHERE analysis = ? AND id > ? AND id < ?", (key, parent, added))
    db.execute(
        "DELETE FROM revisions WHERE id IN "
        "(SELECT id FROM revisions WHERE analysis = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
        (key, MOST_REVISIONS),
    )
    db.execute(
        "UPDATE revisions SET parent = NULL WHERE id = (SELECT min(id) FROM revisions WHERE analysis = ?)",
        (key,),
    )
    _point_at(db, key, added)


def _point_at(db: sqlite3.Connection, key: str, revision: int | None) -> None:
    db.execute("UPDATE analyses SET revision = ?, changed = ? WHERE id = ?", (revision, time.time(), key))


def _discard(db: sqlite3.Connection, *files: str | None) -> None:
    db.executemany("INSERT OR IGNORE INTO discarded VALUES (?)", [(file,) for file in files if file])


def _is_used(db: sqlite3.Connection, file: str) -> bool:
    query = (
        "SELECT 1 FROM analyses WHERE file = :file UNION ALL SELECT 1 FROM revisions WHERE new_file = :file"
    )
    return db.execute(query, {"file": file}).fetchone() is not None
