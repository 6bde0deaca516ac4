"""Every input row with its segment: the table that `rows`, the grid and the exports all show."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from numbers import Integral

import numpy as np
import pandas as pd
import pyarrow as pa

from segmentation.core import phrases
from segmentation.core.notices import SegmentationError
from segmentation.features.partition import Partition
from segmentation.features.preparation import Prepared
from segmentation.features.recipe import Recipe
from segmentation.features.roles import is_code
from segmentation.tables import Dataset

_OF_WHOLE_ROW = {
    "duplicate": "duplicate of an earlier row",
    "weightless": "no weight, so not in the figures",
    "one answer": "one answer throughout",
}


@dataclass(frozen=True, eq=False)
class Assignment:
    """`labels` belong to the rows of `prepared` and count from 0; the other arrays are in input order.

    `segment` counts from 1, and is 0 for a row left out.
    """

    dataset: Dataset
    prepared: Prepared
    labels: np.ndarray
    names: Sequence[str]
    segment: np.ndarray
    notes: pa.Array
    recipe: Recipe
    confidence: np.ndarray | None = None

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        prepared: Prepared,
        labels: np.ndarray,
        names: Sequence[str],
        recipe: Recipe,
        *,
        partition: Partition | None = None,
    ) -> "Assignment":
        """`partition` places the rows that lack only a weight, as it would in a new table."""
        find = (lambda X: partition.assign(X) + 1) if partition else None
        segment = prepared.for_every_row(labels.astype(np.int8) + 1, 0, find=find)
        return cls(dataset, prepared, labels, names, segment, row_notes(prepared), recipe)

    def added(self) -> pa.Table:
        """The columns added to the input: segment, its name, confidence if measured, and a note."""
        left_out = self.segment == 0
        columns = {"": pa.array(self.segment, pa.int64(), mask=left_out)}
        columns["_name"] = pa.array([None, *self.names], pa.large_string()).take(self.segment)
        if self.confidence is not None:
            columns["_confidence"] = pa.array(self.confidence, mask=left_out)
        columns["_note"] = self.notes
        stem = added_stem(list(self.dataset.columns))
        return pa.table({stem + ending: column for ending, column in columns.items()})

    def table(self) -> pa.Table:
        """The original cells, then the added columns."""
        cells, added = self.dataset.cells, self.added()
        return pa.table([*cells.columns, *added.columns], names=[*cells.column_names, *added.column_names])

    def input_frame(self) -> pd.DataFrame:
        columns = self.dataset.columns.values()
        return self.dataset.frame({column.name for column in columns if is_code(column, self.recipe)})

    def frame(self) -> pd.DataFrame:
        frame = self.input_frame()
        added = self.added().to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get).set_axis(frame.index)
        if frame.columns.nlevels > 1:
            padding = [[""] * added.shape[1]] * (frame.columns.nlevels - 1)
            added.columns = pd.MultiIndex.from_arrays([added.columns, *padding])
        # Joined at once, as pandas warns of every insertion into a wide frame.
        joined = pd.concat([frame, added], axis=1).rename_axis(columns=frame.columns.names)
        joined.attrs = frame.attrs
        return joined


def check_segment(segment: int | None, k: int) -> None:
    if segment is not None and not (isinstance(segment, Integral) and 1 <= segment <= k):
        raise SegmentationError(f"There is no segment {segment}; choose one from 1 to {k}.")


def added_stem(columns: Sequence[str], endings: Sequence[str] = ("", "_name", "_confidence", "_note")) -> str:
    """ "segment", or "segment2" and so on where that would clash with the user's columns in any case."""
    taken = {name.lower() for name in columns}
    stems = (f"segment{n if n > 1 else ''}" for n in count(1))
    return next(stem for stem in stems if taken.isdisjoint(stem + ending for ending in endings))


def row_notes(prepared: Prepared) -> pa.Array:
    """What happened to each row. Rows are sorted into patterns, so each sentence is written once."""
    blank = {
        name: np.setdiff1d(rows, prepared.unreadable.get(name, ())) for name, rows in prepared.blank.items()
    }
    kinds = {
        "blank": blank,
        "unreadable": prepared.unreadable,
        "new": prepared.unseen,
        "capped": prepared.capped,
        "aside": prepared.aside,
        **{kind: {"": prepared.rows(kind)} for kind in _OF_WHOLE_ROW},
    }
    events = [
        (kind, name, rows) for kind, found in kinds.items() for name, rows in found.items() if rows.size
    ]
    pattern = np.zeros(prepared.n_rows, np.int32)
    patterns: list[tuple[tuple[str, str], ...]] = [()]
    for kind, name, rows in [("left out", "", prepared.rows("left out")), *events]:
        before, which = np.unique(pattern[rows], return_inverse=True)
        pattern[rows] = len(patterns) + which
        patterns += [(*patterns[old], (kind, name)) for old in before]
    used, at = np.unique(pattern[pattern > 0], return_inverse=True)
    pattern[pattern > 0] = at + 1
    return pa.array([None, *(_note(patterns[i]) for i in used)], pa.large_string()).take(pattern)


def _note(events: tuple[tuple[str, str], ...]) -> str:
    if reason := dict(events).get("aside"):
        return f"Left out: {reason}"
    if events[0][0] == "left out":
        wording = {"blank": "no value for", "unreadable": "could not read"}
    else:
        wording = {
            "blank": "filled in",
            "unreadable": "could not read, so filled in",
            "new": "unseen category in",
            "capped": "capped",
        }
    found = {words: [name for was, name in events if was == kind] for kind, words in wording.items()}
    text = "; ".join(f"{words} {phrases.listing(names)}" for words, names in found.items() if names)
    remarks = [words for kind, words in _OF_WHOLE_ROW.items() if (kind, "") in events]
    text = "; ".join(filter(None, [*remarks, text]))
    return f"Left out: {text}" if events[0][0] == "left out" else phrases.capitalised(text)
