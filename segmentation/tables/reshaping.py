"""A table without the rows that are set aside, and a table with a computed column."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from segmentation.tables.column import Column, Kind, Origin
from segmentation.tables.dataset import Dataset
from segmentation.tables.names import Heading
from segmentation.tables.reading import Conventions


@dataclass(frozen=True, eq=False)
class Kept:
    """The rows of a table that are not set aside, as a `dataset` of their own; `mask` is None for all."""

    dataset: Dataset
    mask: np.ndarray | None = None

    @classmethod
    def of(cls, whole: Dataset) -> "Kept":
        mask = not_aside(whole)
        if mask.all():
            return cls(whole)
        dataset = replace(
            whole,
            columns={name: _part(column, mask) for name, column in whole.columns.items()},
            cells=whole.cells.filter(mask),
            sheet_rows=None if whole.sheet_rows is None else whole.sheet_rows[mask],
            aside={},
            firsts=None if whole.firsts is None else (np.cumsum(mask) - 1)[whole.firsts[mask]],
            _frame=None,
        )
        return cls(dataset, mask)

    def spread(self, values: np.ndarray, missing: float) -> np.ndarray:
        """From a value for each kept row, one for each row of the whole table."""
        if self.mask is None:
            return values
        whole = np.full(self.mask.size, missing, values.dtype)
        whole[self.mask] = values
        return whole

    def in_whole(self, rows: np.ndarray) -> np.ndarray:
        return rows if self.mask is None else np.flatnonzero(self.mask)[rows]

    def in_kept(self, rows: np.ndarray) -> np.ndarray:
        return rows if self.mask is None else (np.cumsum(self.mask) - 1)[rows]


def not_aside(dataset: Dataset) -> np.ndarray:
    mask = np.ones(dataset.n_rows, bool)
    for rows in dataset.aside.values():
        mask[rows] = False
    return mask


def _part(column: Column, mask: np.ndarray) -> Column:
    """It is read as the whole column was, although its own cells might leave that open."""
    source, values, unreadable = column._source, column.values[mask], column.unreadable
    unreadable = (np.cumsum(mask) - 1)[unreadable[mask[unreadable]]] if unreadable.size else unreadable
    source = replace(
        source,
        cells=source.cells.filter(mask),
        fractions=None if source.fractions is None else source.fractions[mask],
        codes=None if source.codes is None else source.codes.filter(mask),
        declared=source.declared and replace(source.declared, values=source.declared.values.filter(mask)),
    )
    part = replace(
        column,
        values=values,
        unreadable=unreadable,
        _source=source,
        _reading=replace(column._reading, values=values, unreadable=unreadable),
        _styles={column.kind: column._reading.style} | column._styles,
    )
    is_blank = part.text.null_count == values.size if column.kind == "text" else np.isnan(values).all()
    return replace(part, kind="empty", tick=None) if is_blank else part


def computed(name: str, cells: pa.Array, kind: Kind, *, made_from: tuple[str, ...], unit: str = "") -> Column:
    source = Origin(name, pa.chunked_array([cells]), heading=Heading(written=name, made_from=made_from))
    reading = source.read(kind, Conventions())
    return replace(Column.of(source, kind, reading, Conventions(), None), unit=unit)


def with_column(dataset: Dataset, column: Column) -> Dataset:
    """As the last column; or, where the table has the cells already, in the place of their reading."""
    columns, frame = dataset.columns | {column.name: column}, dataset._frame
    if column.name in dataset.columns:
        return replace(dataset, columns=columns)
    if frame is not None:
        frame = frame.copy(deep=False)
        levels = frame.columns.nlevels
        frame[column.name if levels == 1 else (column.name, *[""] * (levels - 1))] = column.cells.to_pandas(
            date_as_object=False, types_mapper={pa.bool_(): pd.BooleanDtype()}.get
        ).array
    cells = dataset.cells.append_column(column.name, column.cells)
    return replace(dataset, columns=columns, cells=cells, _frame=frame)


def without_columns(dataset: Dataset, names: list[str]) -> Dataset:
    columns = {name: column for name, column in dataset.columns.items() if name not in names}
    return replace(dataset, columns=columns, cells=dataset.cells.drop_columns(names), _frame=None)
