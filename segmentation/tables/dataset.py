"""A table that has been read."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from segmentation.core.notices import Notice, SegmentationError
from segmentation.core.phrases import examples, excerpt
from segmentation.core.read_options import Codebook, Tick
from segmentation.tables.cells import is_text, matches
from segmentation.tables.column import Column
from segmentation.tables.names import tidy
from segmentation.tables.native import from_series, label_text


@dataclass(frozen=True)
class Layout:
    """What was read. A field that does not apply to the format is None or empty."""

    format: Literal["text", "workbook", "parquet", "frame", "spss", "stata"]
    separator: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    header_row: int | None = None


@dataclass(frozen=True, eq=False)
class Dataset:
    """Typed columns, and the original cells under the same names.

    Attributes
    ----------
    columns
        In the order of the file. Names are trimmed, unique and never blank. After a column of lists
        comes a yes/no column for each option; those are not among the `cells`.
    notices
        Whatever was skipped, renamed, unreadable or ambiguous.
    cells
        What exports write: untouched text from a text file, native types from Parquet or a DataFrame, the
        codes of SPSS and Stata, and the text of a workbook's cells, but for its columns of dates.
    path
        The file that was read, if any; exports refuse to write over it.
    sheet_rows
        Each row's number in the sheet or text file, as a spreadsheet shows it.
    skipped
        If a transform made this table: by reason, the positions of the rows that it could not use.
    aside
        By reason, the positions of this table's own rows that get no segment.
    firsts
        If duplicates count once: for each row, the position of the first like it.
    """

    name: str
    columns: dict[str, Column] = field(repr=False)
    layout: Layout
    notices: tuple[Notice, ...]
    cells: pa.Table = field(repr=False)
    path: Path | None = None
    sheet_rows: np.ndarray | None = field(default=None, repr=False)
    skipped: dict[str, np.ndarray] = field(default_factory=dict, repr=False)
    aside: dict[str, np.ndarray] = field(default_factory=dict, repr=False)
    firsts: np.ndarray | None = field(default=None, repr=False)
    # The tick boxes and options that the reader found without a model's help.
    found_ticks: dict[str, Tick] = field(default_factory=dict, repr=False)
    _frame: pd.DataFrame | None = field(default=None, repr=False)

    @property
    def n_rows(self) -> int:
        return self.cells.num_rows

    @property
    def row_numbers(self) -> np.ndarray:
        """As a spreadsheet shows them, or else from 1."""
        return np.arange(1, self.n_rows + 1) if self.sheet_rows is None else self.sheet_rows

    @property
    def frame_index(self) -> pd.Index:
        """That of `frame`, without building it."""
        return pd.RangeIndex(self.n_rows) if self._frame is None else self._frame.index

    @property
    def repeats(self) -> np.ndarray:
        """Whether each row is a duplicate that does not count."""
        return np.zeros(self.n_rows, bool) if self.firsts is None else self.firsts != np.arange(self.n_rows)

    def column(self, name: str) -> Column:
        """The column of that name, or an error that names the likeliest ones."""
        wanted = str(name).strip()
        if wanted in self.columns:
            return self.columns[wanted]
        by_lower = {known.casefold(): known for known in self.columns}
        close = [by_lower[match] for match in get_close_matches(wanted.casefold(), by_lower)]
        remedy = (
            f"did you mean {' or '.join(map(excerpt, close))}?"
            if close
            else f"choose among {examples(self.columns, most=10)}."
        )
        raise SegmentationError(f"{self.name} has no column {excerpt(wanted)}: {remedy}")

    def shown(self, name: str) -> pa.ChunkedArray:
        """A column's original cells, the labels of its codes, or yes and no for one option of a list."""
        column = self.columns[name]
        is_made = (column.tick and column.tick.separator) or (column.codebook and column.codebook.is_worded)
        return column.cells if is_made else self.cells[name]

    def with_ticks(self, ticks: Mapping[str, Tick]) -> "Dataset":
        """With these yes/no columns, each in the place of its tick box or after its column of lists."""
        new = {
            name: self.columns[tick.source].ticked(name, tick)
            for name, tick in ticks.items()
            if tick.source in self.columns and (name not in self.columns or self.columns[name].tick != tick)
        }
        if not new:
            return self
        place = {name: at for at, name in enumerate(self.columns)}
        columns = sorted(
            (self.columns | new).values(), key=lambda c: place[c.tick.source if c.tick else c.name]
        )
        return replace(self, columns={column.name: column for column in columns})

    def codebooks(self, names: Collection[str]) -> dict[str, Codebook]:
        """Of those of these columns that have one."""
        return {name: c.codebook for name, c in self.columns.items() if c.codebook and name in names}

    def with_codebooks(self, codebooks: Mapping[str, Codebook]) -> "Dataset":
        """With these columns read as a model's were, from their codes or their labels."""
        known = codebooks.keys() & self.columns.keys()
        new = {name: self.columns[name].recoded(codebooks[name]) for name in known}
        is_same = all(column is self.columns[name] for name, column in new.items())
        return self if is_same else replace(self, columns=self.columns | new)

    def answering_to(self, names: Collection[str]) -> "Dataset":
        """With columns renamed to any of these names that they have in another row of the header."""
        if not (missing := set(names) - self.columns.keys()):
            return self
        new: dict[str, str] = {}
        for column in self.columns.values():
            others = [name for name in column.heading.other_names if name in missing]
            if others and column.name not in names:
                new[column.name] = others[0]
                missing.remove(others[0])
        if not new:
            return self
        columns = {}
        for old, column in self.columns.items():
            tick = column.tick and replace(
                column.tick, source=new.get(column.tick.source, column.tick.source)
            )
            columns[new.get(old, old)] = replace(column.renamed(new.get(old, old)), tick=tick)
        return replace(self, columns=columns, cells=self.cells.rename_columns(new))

    def written_names(self, names: Collection[str]) -> dict[str, str]:
        """Those of the columns behind these whose name the file writes otherwise, as with a line break."""
        asked = (column for name, column in self.columns.items() if name in names)
        stored = (self.columns[column.tick.source] if column.tick else column for column in asked)
        return {
            c.name: c.heading.written
            for c in stored
            if c.name != c.heading.written and c.name == tidy(c.heading.written)
        }

    def index(self) -> pa.Table:
        """The named levels of a DataFrame's index, by which its exported rows can be joined back."""
        index = pd.Index([]) if self._frame is None else self._frame.index
        named = {label_text(name): at for at, name in enumerate(index.names) if name is not None}
        free = {name: at for name, at in named.items() if name not in self.columns}
        return pa.table(
            {name: from_series(pd.Series(index.get_level_values(at)))[0] for name, at in free.items()}
        )

    def frame(self, codes: Collection[str] = ()) -> pd.DataFrame:
        """The rows as a DataFrame that the caller may change.

        A DataFrame comes back with its own index, labels and dtypes. From a file, columns of plain numbers
        are int or float, and the others keep their cells, as do ``codes`` such as 1.10 or +4512.
        """
        if self._frame is not None:
            return self._frame.copy()
        names = self.cells.column_names
        return pd.DataFrame({name: self._series(name, name in codes) for name in names}, copy=False)

    def _series(self, name: str, is_code: bool) -> pd.Series:
        column, cells = self.columns[name], self.cells[name]
        if (
            is_text(cells)
            and column.is_plain_number
            and not (column.declared or column.codebook)
            and not (is_code and not matches(cells.drop_null(), r"^\s*(?:\d+(?:\.0)?)?\s*$").all())
        ):
            values = column.values
            whole = ((values == np.trunc(values)) & (np.abs(values) < 2**53)).all()
            return pd.Series(values.astype(np.int64 if whole else np.float64), copy=False)
        if pa.types.is_time(cells.type) or (pa.types.is_integer(cells.type) and cells.null_count):
            return cells.to_pandas(types_mapper=pd.ArrowDtype)  # keeps nanoseconds, and every digit of an id
        # Copied, because Arrow's own memory is read-only.
        return cells.to_pandas(date_as_object=self.layout.format != "workbook").copy()
