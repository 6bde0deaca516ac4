"""The database's rows as values. Each is checked as it is read, so a bad one spoils only itself."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, lru_cache

from dashboard.workspace.decisions import Decisions
from dashboard.workspace.files import is_upload
from segmentation.core.notices import SegmentationError
from segmentation.features.recipe import Recipe
from segmentation.model import Model

# Every drawing of a page reads the same few documents.
_model_of = lru_cache(64)(Model.from_json)
_decisions_of = lru_cache(64)(Decisions.from_json)


class Unavailable(SegmentationError):
    """A stored analysis or fit cannot be opened."""


class Gone(Unavailable):
    def __init__(self) -> None:
        super().__init__("This analysis has been deleted; open another, or upload the file again.")


class Damaged(Unavailable):
    """`key` is the id of the row."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


@dataclass(frozen=True)
class Revision:
    """The decisions after one edit, which `title` names. Ids grow, so a parent has the smaller."""

    id: int
    parent: int | None
    title: str
    decisions: Decisions


@dataclass(frozen=True)
class Saved:
    """An analysis at its present revision.

    One that is `refused` has a file that no reading has made a table of. `undo` and `redo` name
    what they would change, and `changed` is when either, or an edit, was last done.
    """

    id: str
    name: str
    file: str
    revision: Revision
    undo: str | None
    redo: str | None
    changed: float
    opened: datetime
    refused: bool
    has_lost_edits: bool

    @property
    def decisions(self) -> Decisions:
        return self.revision.decisions

    @property
    def new_file(self) -> str | None:
        return self.decisions.new_file

    @cached_property
    def recipe(self) -> Recipe:
        return self.decisions.recipe

    def under(self, decisions: Decisions) -> "Saved":
        """As it would be with other decisions. Nothing is stored."""
        return replace(self, revision=replace(self.revision, decisions=decisions))


@dataclass(frozen=True)
class Deleted:
    """An analysis that can still be brought back."""

    id: str
    name: str
    when: float


@dataclass(frozen=True)
class StoredFit:
    id: str
    model: Model


def revisions(db: sqlite3.Connection, key: str, start: int, *, forward: bool = False) -> Iterator[Revision]:
    """Those that can be read: from `start` back to the first, or the undone ones after it."""
    which = "id > ? ORDER BY id" if forward else "id <= ? ORDER BY id DESC"
    for row in db.execute(f"SELECT * FROM revisions WHERE analysis = ? AND {which}", (key, start)):
        with suppress(ValueError, TypeError):
            decisions = _decisions_of(row["decisions"])
            yield Revision(row["id"], row["parent"], str(row["title"]), decisions)


def read_analysis(db: sqlite3.Connection, key: str, *, at: int | None = None) -> Saved:
    """At its present revision, or another."""
    row = db.execute("SELECT * FROM analyses WHERE id = ? AND deleted IS NULL", (key,)).fetchone()
    if row is None:
        raise Gone
    try:
        if any(isinstance(value, bytes) for value in row) or not isinstance(row["revision"], int):
            raise ValueError("a value of the wrong kind")
        if not is_upload(row["file"]):
            raise ValueError("not the name of an upload")
        revision = next(revisions(db, key, at or row["revision"]))
        undone = next(revisions(db, key, row["revision"], forward=True), None)
        return Saved(
            **{column: row[column] for column in ("id", "name", "file")},
            revision=revision,
            undo=revision.title if revision.parent else None,
            changed=float(row["changed"]),
            redo=undone.title if undone else None,
            opened=datetime.fromtimestamp(row["opened"]),
            refused=bool(row["refused"]),
            has_lost_edits=revision.id != (at or row["revision"]),
        )
    except (ValueError, TypeError, OverflowError, OSError, StopIteration) as error:
        raise Damaged(
            row["id"],
            f"The saved analysis of {row['name']} cannot be read from workspace.sqlite, being damaged or "
            "from a newer release; upgrade, or open the file again.",
        ) from error


def read_fit(db: sqlite3.Connection, fit: str) -> StoredFit:
    query = "SELECT fits.*, name FROM fits JOIN analyses ON analyses.id = analysis WHERE fits.id = ?"
    row = db.execute(query, (fit,)).fetchone()
    if row is None:
        raise Gone
    try:
        model = _model_of(row["model"])
        if model.fitted_k != row["k"]:
            raise ValueError("filed under another k")
    except (ValueError, TypeError) as error:
        raise Damaged(
            fit,
            f"The saved fit of {row['name']} at k = {row['k']} cannot be read from workspace.sqlite, being "
            "damaged or from a newer release; it is fitted anew, so name its segments again.",
        ) from error
    return StoredFit(fit, model)
