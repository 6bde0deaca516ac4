"""The database's rows as values. Each is checked as it is read, so a bad one spoils only itself."""

import json
import sqlite3
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from dashboard.workspace.files import is_upload
from segmentation.core.notices import SegmentationError
from segmentation.features.recipe import MAX_K, Recipe
from segmentation.model import Model
from segmentation.tables import ReadOptions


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
class Saved:
    """An analysis. `k` is None until the user chooses; `new_file` is an upload to score."""

    id: str
    name: str
    file: str
    recipe: Recipe
    k: int | None
    last_fit: str | None
    inherited: Model | None
    new_name: str | None
    new_file: str | None
    new_read: ReadOptions
    opened: datetime


@dataclass(frozen=True)
class StoredFit:
    """A model with its names. `parent` is the fit that was shown when this one was made.

    The words of an `edited` fit are the user's own, and no other fit's replace them.
    """

    id: str
    analysis: str
    parent: str | None
    model: Model
    edited: bool
    earlier_json: str | None

    @cached_property
    def earlier(self) -> Model | None:
        """The model shown just before this one's latest showing. It is only a copy, for comparing."""
        try:
            return Model.from_json(self.earlier_json) if self.earlier_json else None
        except SegmentationError:
            return None


def read_analysis(db: sqlite3.Connection, key: str) -> Saved:
    row = db.execute("SELECT * FROM analyses WHERE id = ?", (key,)).fetchone()
    if row is None:
        raise Gone
    return analysis_of(row)


def analysis_of(row: sqlite3.Row) -> Saved:
    try:
        if any(isinstance(value, bytes) for value in row) or row["k"] not in (None, *range(1, MAX_K + 1)):
            raise ValueError("a value of the wrong kind")
        if not is_upload(row["file"]) or (row["new_file"] and not is_upload(row["new_file"])):
            raise ValueError("not the name of an upload")
        parsed: dict[str, Any] = {
            "recipe": Recipe.from_json(row["recipe"]),
            "inherited": Model.from_json(row["inherited"]) if row["inherited"] else None,
            "new_read": ReadOptions(**json.loads(row["new_read"] or "{}")),
            "opened": datetime.fromtimestamp(row["opened"]),
        }
        return Saved(**dict(row) | parsed)
    except (ValueError, TypeError, OverflowError, OSError, RecursionError) as error:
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
        model = Model.from_json(row["model"])
        if model.k != row["k"]:
            raise ValueError("filed under another k")
    except ValueError as error:
        raise Damaged(
            fit,
            f"The saved fit of {row['name']} at k = {row['k']} cannot be read from workspace.sqlite, being "
            "damaged or from a newer release; it is fitted anew, so name its segments again.",
        ) from error
    return StoredFit(fit, row["analysis"], row["parent"], model, bool(row["edited"]), row["earlier"])
