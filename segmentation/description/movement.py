"""Who went from which segment to which between two tables that one model scored, who is new and who left."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from segmentation.core import phrases
from segmentation.core.notices import Notice, SegmentationError
from segmentation.core.weighted import crosstab
from segmentation.description.succession import Segment
from segmentation.features.assignment import Assignment, added_stem
from segmentation.features.identity import CHOOSE_ID, MISSING, SharedIds, find_ids
from segmentation.tables import Dataset

CHANGES = ("stayed", "moved", "new", "gone", "unknown")
_STAYED, _MOVED, _NEW, _GONE, _UNKNOWN = range(len(CHANGES))
_ENDINGS = ("_before", "_name_before", "", "_name", "_change", "_note")
_FEW_SHARED = 0.2


class Snapshot(NamedTuple):
    """A scored table, under the name of its file or its date."""

    title: str
    rows: Assignment


@dataclass(frozen=True, eq=False)
class Side:
    """Where each id is in one snapshot: in a cluster, at k if it has no segment, and at k + 1 if absent."""

    snapshot: Snapshot
    column: str  # of the ids
    place: np.ndarray
    row: np.ndarray  # one that stands for it
    is_repeated: np.ndarray
    is_torn: np.ndarray  # its rows are in several segments
    missing: int  # rows with no id

    @classmethod
    def of(cls, snapshot: Snapshot, column: str, ids: np.ndarray, n_ids: int) -> "Side":
        k, rows = len(snapshot.rows.names), np.flatnonzero(ids != MISSING)
        segment = snapshot.rows.segment.astype(np.intp)
        placed = rows[segment[rows] > 0]
        row, least, greatest = np.full(n_ids, -1), np.full(n_ids, k + 1), np.zeros(n_ids, np.intp)
        # A row with a segment outranks one without.
        row[ids[rows]] = rows
        row[ids[placed]] = placed
        np.minimum.at(least, ids[placed], segment[placed])
        np.maximum.at(greatest, ids[placed], segment[placed])
        place = np.select([row < 0, least == greatest], [k + 1, least - 1], k)
        is_repeated = np.bincount(ids[rows], minlength=n_ids) > 1
        return cls(snapshot, column, place, row, is_repeated, least < greatest, ids.size - rows.size)

    def columns(self, ending: str) -> dict[str, pa.Array]:
        names = self.snapshot.rows.names
        return {
            ending: pa.array(self.place + 1, mask=self.place >= len(names)),
            f"_name{ending}": pa.array([*names, None, None], pa.large_string()).take(self.place),
        }

    def ids_as_given(self) -> pd.Series:
        rows = self.snapshot.rows
        return rows.input_frame().iloc[:, rows.dataset.cells.column_names.index(self.column)]

    def counts_rows(self) -> bool:
        values = self.snapshot.rows.dataset.columns[self.column].values
        return bool(values.size > 2 and values[0] in (0, 1) and (np.diff(values) == 1).all())

    def reasons(self) -> pa.Array:
        """Why an id that is there has no segment."""
        title, rows = self.snapshot
        notes = rows.notes.take(pa.array(self.row, mask=self.place != len(rows.names)))
        notes = pc.if_else(self.is_torn, "Its rows are in different segments", notes.cast(pa.string()))
        return pc.binary_join_element_wise(title, notes, ": ")


@dataclass(frozen=True, eq=False)
class Movement:
    """`remarks` are on how the two snapshots were made."""

    ids: SharedIds
    before: Side
    after: Side
    named: tuple[Segment, ...]
    remarks: tuple[Notice, ...]

    @classmethod
    def between(
        cls,
        earlier: Snapshot,
        later: Snapshot,
        named: tuple[Segment, ...],
        *,
        id: str | None = None,
        remarks: tuple[Notice, ...] = (),
    ) -> "Movement":
        tables = earlier.rows.dataset, later.rows.dataset
        ids = find_ids(*tables, later.rows.recipe, id)
        if not ids.in_both:
            start = f'No value of "{ids.column}" is in both {earlier.title} and {later.title}; '
            raise SegmentationError(start, *CHOOSE_ID)
        before = Side.of(earlier, ids.earlier_column, ids.earlier, ids.ids.size)
        after = Side.of(later, ids.column, ids.later, ids.ids.size)
        if weight := later.rows.recipe.row_weight:
            remarks += (Notice("row_weight", f'Each id counts once here: "{weight}" is not applied.'),)
        return cls(ids, before, after, named, remarks)

    @property
    def k(self) -> int:
        return len(self.named)

    @cached_property
    def counts(self) -> np.ndarray:
        """Ids by their place before and their place after."""
        return crosstab(self.before.place, self.after.place, (self.k + 2, self.k + 2))

    @cached_property
    def change(self) -> np.ndarray:
        """For each id, a position in `CHANGES`."""
        before, after, k = self.before.place, self.after.place, self.k
        cases = [before > k, after > k, (before == k) | (after == k), before != after]
        return np.select(cases, [_NEW, _GONE, _UNKNOWN, _MOVED], _STAYED)

    def totals(self) -> dict[str, int]:
        return dict(zip(CHANGES, np.bincount(self.change, minlength=len(CHANGES)).tolist(), strict=True))

    def added(self, stem: str = "segment") -> pa.Table:
        """For each id: its segments, the change, and why either segment is unknown."""
        first, second = self.before.reasons(), self.after.reasons()
        columns = self.before.columns("_before") | self.after.columns("")
        columns["_change"] = pa.array(CHANGES).take(self.change)
        columns["_note"] = pc.coalesce(pc.binary_join_element_wise(first, second, "; "), first, second)
        return pa.table({stem + ending: cells for ending, cells in columns.items()})

    def table(self) -> pa.Table:
        """One row an id, in the later table's order, and then those who have gone."""
        ids = pa.array(self.ids.ids, pa.large_string())
        return self.added(added_stem([self.ids.column], _ENDINGS)).add_column(0, self.ids.column, ids)

    def frame(self) -> pd.DataFrame:
        """Like `table`, with the ids as `assign` gives them, so that the two can be joined."""
        frame = self.table().to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
        is_gone = self.after.row < 0
        later, earlier = (
            side.ids_as_given().iloc[side.row[wanted]]
            for side, wanted in ((self.after, ~is_gone), (self.before, is_gone))
        )
        are_alike = pd.api.types.is_numeric_dtype(later) == pd.api.types.is_numeric_dtype(earlier)
        if are_alike or earlier.empty:
            frame[self.ids.column] = (later if earlier.empty else pd.concat([later, earlier])).array
        return frame

    def among(self, cell: tuple[int, int] | None) -> tuple[Dataset, np.ndarray, np.ndarray]:
        """The ids of one cell of `counts`, or all who moved: their latest table, their rows, and which."""
        if cell is None:
            side, which = self.after, np.flatnonzero(self.change == _MOVED)
        else:
            side = self.before if cell[1] > self.k else self.after
            which = np.flatnonzero((self.before.place == cell[0]) & (self.after.place == cell[1]))
        return side.snapshot.rows.dataset, side.row[which], which

    def listed(self, cell: tuple[int, int] | None) -> pa.Table:
        """Those of `among`, with their own cells."""
        dataset, rows, which = self.among(cell)
        cells = dataset.cells.take(rows)
        added = self.added(added_stem(cells.column_names, _ENDINGS)).take(which)
        return pa.table([*cells.columns, *added.columns], names=[*cells.column_names, *added.column_names])

    def finding(self) -> str:
        totals, k, names = self.totals(), self.k, [segment.name for segment in self.named]
        moved, followed = totals["moved"], totals["moved"] + totals["stayed"]
        period = f"from {self.before.snapshot.title} to {self.after.snapshot.title}"
        if moved:
            off_diagonal = self.counts[:k, :k] * (1 - np.eye(k, dtype=int))
            a, b = divmod(int(off_diagonal.argmax()), k)
            text = (
                f"{moved:,} of {followed:,} ({phrases.percent(moved / followed)}) changed segment {period}. "
                f'The largest move is of {off_diagonal[a, b]:,}, from "{names[a]}" to "{names[b]}".'
            )
        elif followed:
            text = f"None of the {followed:,} with a segment both times changed it {period}."
        else:
            text = f"Nobody can be followed {period}, since nobody has a segment both times."
        new, gone = totals["new"], totals["gone"]
        turnover = [
            f"{new:,} {'is' if new == 1 else 'are'} new" if new else "",
            f"{gone:,} {'has' if gone == 1 else 'have'} gone" if gone else "",
        ]
        return f"{text} {phrases.listing(filter(None, turnover))}." if new or gone else text

    def notices(self) -> list[Notice]:
        return [*self._doubts(), *self.remarks, *self._of(self.before), *self._of(self.after)]

    def _doubts(self) -> Iterator[Notice]:
        """On whether an id means the same customer in both."""
        ids, (then, now) = self.ids, (self.before.snapshot.title, self.after.snapshot.title)
        if ids.earlier_column != ids.column:
            yield Notice(
                "id_renamed", f'"{ids.earlier_column}" of {then} is taken for "{ids.column}" of {now}.'
            )
        if ids.in_both < _FEW_SHARED * ids.seen.sum(axis=1).min():
            text = f'Only {ids.in_both:,} values of "{ids.column}" are in both; check how they are saved.'
            yield Notice("few_shared_ids", text)
        if self.before.counts_rows() and self.after.counts_rows() and self.totals()["moved"]:
            text = (
                f'"{ids.column}" counts the rows of both tables. If each was numbered afresh, it joins '
                "different people, and these moves mean nothing."
            )
            yield Notice("ids_count_rows", text)

    def _of(self, side: Side) -> Iterator[Notice]:
        title, column = side.snapshot.title, side.column
        repeated, torn = int(side.is_repeated.sum()), int(side.is_torn.sum())
        if side.missing:
            rows = phrases.count(side.missing, "row")
            yield Notice("missing_ids", f'{title} has {rows} with no "{column}", which cannot be followed.')
        if repeated:
            text = f"{title} has {phrases.count(repeated, 'id')} on several rows; each counts once."
            if torn:
                text += f" For {torn:,} of them the rows are in different segments, so they have none there."
            yield Notice("repeated_ids", text)
        if left_out := int((side.place == self.k).sum()) - torn:
            text = f"Without a segment for {title}: {phrases.count(left_out, 'id')}. Their list says why."
            yield Notice("unsegmented_ids", text)
