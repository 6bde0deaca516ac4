"""The table of rows as it is exported, handed out a block at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from segmentation.core import progress
from segmentation.features.assignment import Assignment
from segmentation.tables.cells import is_text, spelled

_BLOCK_CELLS = 1 << 20


@dataclass(frozen=True, eq=False)
class Rows:
    """A table, and which of its rows to write. Picking them block by block avoids a second copy."""

    table: pa.Table
    chosen: np.ndarray | None = None
    # Columns in which the reader found nothing but numbers and blanks.
    numbers: frozenset[str] = frozenset()
    # Columns of a workbook's dates that are text, because they hold words too.
    dates: frozenset[str] = frozenset()

    def __len__(self) -> int:
        return self.table.num_rows if self.chosen is None else int(self.chosen.sum())

    def blocks(self, *, cells: int = _BLOCK_CELLS) -> Iterator[pa.Table]:
        size = max(1, cells // self.table.num_columns)
        for start in range(0, self.table.num_rows, size):
            progress.report("Writing the rows", start / self.table.num_rows)
            block = self.table.slice(start, size)
            yield block if self.chosen is None else block.filter(self.chosen[start : start + size])


def typed(assignment: Assignment, segment: int | None) -> Rows:
    """The original cells, with columns of plain numbers as numbers, then the added columns."""
    table, dataset = assignment.table(), assignment.dataset
    # A DataFrame's cells have their own types already.
    if dataset.layout.format != "frame":
        # The frame only tells the types: its numbers are a copy, too large to hold while writing.
        for at, (name, kind) in enumerate(assignment.input_frame().dtypes.items()):
            if is_text(table[at]) and pd.api.types.is_numeric_dtype(kind):
                values = dataset.columns[name].values.astype(kind, copy=False)
                table = table.set_column(at, name, pa.array(values, from_pandas=True))
    return _rows(table, assignment, segment)


def as_read(assignment: Assignment, segment: int | None) -> Rows:
    """The original cells, then the added columns."""
    return _rows(assignment.table(), assignment, segment)


def _rows(table: pa.Table, assignment: Assignment, segment: int | None) -> Rows:
    columns = assignment.dataset.columns.values()
    numbers = frozenset(column.name for column in columns if column.is_plain_number and not column.codebook)
    index = assignment.dataset.index()
    for at, name in enumerate(index.column_names):
        table = table.add_column(at, f"{name}_index" if name in table.column_names else name, index[name])
    dates = frozenset(
        name
        for name, column in assignment.dataset.columns.items()
        if column.kind == "date" and assignment.dataset.layout.format == "workbook"
    )
    return Rows(table, None if segment is None else assignment.segment == segment, numbers, dates)


def of_frame(frame: pd.DataFrame) -> Rows:
    return Rows(pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata())


def largest(numbers: pa.ChunkedArray) -> float:
    """In size, whatever its sign."""
    ends = pc.min_max(numbers).as_py()
    return max(abs(end or 0) for end in ends.values())


def as_floats(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Decimals, in which databases keep money, for a format without them. Long ones are ids, and stay."""
    if pa.types.is_float16(cells.type) or (pa.types.is_decimal(cells.type) and largest(cells) < 10**15):
        # Through text, as Arrow's own cast can miss the nearest float.
        return cells.cast(pa.string()).cast(pa.float64())
    return cells


def flat(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """The cells as text, numbers, booleans or dates: a spreadsheet has no other types."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    kind = cells.type
    if pa.types.is_decimal(kind) or pa.types.is_float16(kind) or pa.types.is_time(kind):
        return cells.cast(pa.string())
    if is_text(cells) or (
        pa.types.is_primitive(kind) and not (pa.types.is_duration(kind) or pa.types.is_interval(kind))
    ):
        return cells
    return pa.chunked_array([[spelled(cell) for cell in cells.to_pylist()]], pa.large_string())
