"""The two sources of partitions. A folder's stay in Arrow, because pandas would alter some cells."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from os.path import expanduser
from pathlib import Path
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
from dask.delayed import Delayed

from segmentation.tables import Dataset
from segmentation.tables.names import unique_names
from segmentation.tables.native import from_series, label_text
from segmentation.tables.parts import Piece, conformed, open_folder
from segmentation.tables.reader import name_of

type Frame = pa.Table | pd.DataFrame
# From a partition's chosen columns, the columns to put beside it.
Adding = Callable[[Frame], pa.Table]


class FolderSource:
    """A folder of Parquet files."""

    def __init__(self, folder: Any) -> None:
        self.folder: Path | None = Path(expanduser(folder)).resolve()  # noqa: PTH111  (as in `tables.read`)
        self.name = name_of(self.folder)
        self._schema, self._pieces = open_folder(self.folder)
        self.columns: list[str] = self._schema.names
        self.lengths = np.array([piece.n_rows for piece in self._pieces])

    def may_be_text(self, column: str) -> bool:
        return not pa.types.is_primitive(self._schema.field(column).type)

    def partitions(self, columns: Sequence[str]) -> list[Delayed]:
        schema = shared(pa.schema(map(self._schema.field, columns)))
        return [dask.delayed(Piece.read)(shared(piece), schema) for piece in self._pieces]

    def joined(self, taken: Sequence[pa.Table]) -> pa.Table:
        return pa.concat_tables(taken).combine_chunks()

    def schema(self, sample: Dataset) -> pa.Schema:
        return self._schema

    def frame(self, add: Adding, columns: Sequence[str], added: pa.Schema) -> dd.DataFrame:
        schema = pa.schema([*self._schema, *added])
        starts = np.cumsum(self.lengths) - self.lengths
        # Dask would turn lists, bytes and dates into text.
        with dask.config.set({"dataframe.convert-string": False}):
            return dd.from_map(
                partial(_piece_frame, schema=self._schema, add=add, features=columns),
                self._pieces,
                starts.tolist(),
                meta=to_pandas(schema.empty_table()),
                enforce_metadata=False,
            )

    @staticmethod
    def table(cells: pa.Table, schema: pa.Schema) -> pa.Table:
        return cells

    @staticmethod
    def select(cells: pa.Table, positions: list[int]) -> pa.Table:
        return cells.select(positions)


class FrameSource:
    """A Dask DataFrame."""

    folder: Path | None = None
    name = "the Dask DataFrame"

    def __init__(self, frame: dd.DataFrame) -> None:
        self._frame = frame
        self.columns = unique_names([label_text(label) for label in frame.columns])[0]
        self._labels = dict(zip(self.columns, frame.columns, strict=True))

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.array(dask.compute(*map(dask.delayed(len), self.partitions(self.columns[:1]))))

    def may_be_text(self, column: str) -> bool:
        return self._frame.dtypes[self._labels[column]].kind not in "biufmM"

    def partitions(self, columns: Sequence[str]) -> list[Delayed]:
        return self._frame[[self._labels[name] for name in columns]].to_delayed()

    def joined(self, taken: Sequence[pd.DataFrame]) -> pd.DataFrame:
        return pd.concat(taken)

    def schema(self, sample: Dataset) -> pa.Schema:
        """From the sample, since the dtype of a column of objects does not say what they are."""
        fields = [*sample.index().schema, *sample.cells.schema]
        whole = {name for name, label in self._labels.items() if self._frame.dtypes[label] in _NEVER_BLANK}
        return pa.schema(pa.field(f.name, _roomy(f.type), nullable=f.name not in whole) for f in fields)

    def frame(self, add: Adding, columns: Sequence[str], added: pa.Schema) -> dd.DataFrame:
        labels = [self._labels[name] for name in columns]
        empty = _beside(self._frame._meta, added.empty_table())
        return self._frame.map_partitions(lambda part: _beside(part, add(part[labels])), meta=empty)

    @staticmethod
    def table(cells: pd.DataFrame, schema: pa.Schema) -> pa.Table:
        levels = {label_text(name): at for at, name in enumerate(cells.index.names)}
        index = schema.names[: len(schema) - cells.shape[1]]
        series = [pd.Series(cells.index.get_level_values(levels[name])) for name in index]
        series += [column for _, column in cells.items()]
        pairs = zip(series, schema, strict=True)
        return pa.table(
            [conformed(from_series(s)[0], field, "one partition") for s, field in pairs], schema=schema
        )

    @staticmethod
    def select(cells: pd.DataFrame, positions: list[int]) -> pd.DataFrame:
        return cells.iloc[:, positions]


_NEVER_BLANK = [np.dtype(code) for code in np.typecodes["AllInteger"] + "?"]


def shared(value: Any) -> Delayed:
    """A value that Dask sends as it is, and once however many tasks use it."""
    return dask.delayed(value, traverse=False)


def pandas_dtype(field: pa.Field) -> Any:
    """A dtype that holds every cell exactly, and is the same whether or not one partition has blanks."""
    kind = field.type
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        plain = kind.to_pandas_dtype()
        return pd.array(np.empty(0, plain)).dtype if field.nullable else np.dtype(plain)
    return None


def to_pandas(table: pa.Table) -> pd.DataFrame:
    columns = {}
    for field, cells in zip(table.schema, table.columns, strict=True):
        dtype = pandas_dtype(field)
        if pa.types.is_nested(field.type) or pa.types.is_time(field.type):
            dtype = pd.ArrowDtype(field.type)
        is_extension = isinstance(dtype, pd.api.extensions.ExtensionDtype)
        columns[field.name] = cells.to_pandas(types_mapper={field.type: dtype}.get if is_extension else None)
    return pd.DataFrame(columns)


def _roomy(kind: pa.DataType) -> pa.DataType:
    """A type that also holds what the sample did not meet: more categories, or any cell at all."""
    if pa.types.is_dictionary(kind):
        return pa.dictionary(pa.int32(), _roomy(kind.value_type), kind.ordered)
    return pa.large_string() if pa.types.is_null(kind) else kind


def _beside(frame: pd.DataFrame, added: pa.Table) -> pd.DataFrame:
    return frame.assign(**{name: column.array for name, column in to_pandas(added).items()})


def _piece_frame(
    piece: Piece, start: int, *, schema: pa.Schema, add: Adding, features: Sequence[str]
) -> pd.DataFrame:
    cells = piece.read(schema)
    frame = _beside(to_pandas(cells), add(cells.select(features)))
    return frame.set_axis(pd.RangeIndex(start, start + len(frame)))
