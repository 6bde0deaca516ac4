"""A folder of Parquet files as one table: its columns, and pieces that can be read apart."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from segmentation.core import progress
from segmentation.core.notices import SegmentationError
from segmentation.tables.folder import keys_of, list_parts
from segmentation.tables.limits import check_shape
from segmentation.tables.names import unique_names
from segmentation.tables.native import PARQUET_OPTIONS
from segmentation.tables.reader import name_of

PIECE_BYTES = 32 * 10**6
# Where pandas and Dask keep an index that has no name: positions in one file, and no part of the table.
_UNNAMED_INDEXES = ("__index_level_0__", "__null_dask_index__")


@dataclass(frozen=True, eq=False)
class Part:
    """One file, as its footer describes it."""

    path: Path
    name: str
    labels: dict[str, str]  # by a column's name in the table, its name in the file
    types: dict[str, pa.DataType]
    blanks: dict[str, int]  # for the columns whose statistics count them
    keys: dict[str, str | None]
    ranges: dict[str, range]  # pandas stores a named index of even steps as only its two ends
    group_rows: list[int]
    group_bytes: list[int]

    @property
    def n_rows(self) -> int:
        return sum(self.group_rows)


@dataclass(frozen=True, eq=False)
class Piece:
    """Neighbouring row groups of one file."""

    part: Part
    groups: list[int]

    @property
    def n_rows(self) -> int:
        return sum(self.part.group_rows[group] for group in self.groups)

    def read(self, schema: pa.Schema) -> pa.Table:
        """These columns in these types; blank where the file lacks one."""
        part = self.part
        with _opened(part.path, part.name) as file:
            wanted = [part.labels[name] for name in schema.names if name in part.labels]
            stored = file.read_row_groups(self.groups, columns=wanted, use_threads=False)
            stored.validate(full=True)
        columns = [
            conformed(self._cells(name, stored), schema.field(name), part.name) for name in schema.names
        ]
        return pa.table(columns, schema=schema)

    def _cells(self, name: str, stored: pa.Table) -> pa.ChunkedArray | pa.Array:
        if name in self.part.labels:
            return stored[self.part.labels[name]]
        if name in self.part.ranges:
            start = sum(self.part.group_rows[: self.groups[0]])
            return pa.array(self.part.ranges[name][start : start + self.n_rows], pa.int64())
        return pa.repeat(pa.scalar(self.part.keys.get(name), pa.string()), self.n_rows)


def open_folder(folder: Path) -> tuple[pa.Schema, list[Piece]]:
    """The columns of all the files, nullable where some cell may be blank; and the rows, in order."""
    paths, parts = list_parts(folder), []
    for done, path in enumerate(paths):
        progress.report("Checking the files", done / len(paths))
        parts.append(_part(path, folder))
    # Empty files go, since their writers often had no cells to tell the types from.
    parts = [part for part in parts if part.n_rows]
    if not parts:
        raise SegmentationError(f"{name_of(folder)} has no rows; give a folder of Parquet files with data.")
    widest = max(parts, key=lambda part: len(part.types))
    names = {name: None for part in (widest, *parts) for name in part.types}
    names |= {name: None for part in parts for name in part.keys}
    check_shape(name_of(folder), columns=len(names))
    schema = pa.schema([_field(name, parts) for name in names])
    return schema, [piece for part in parts for piece in _pieces(part)]


def conformed(cells: pa.ChunkedArray | pa.Array, field: pa.Field, where: str) -> pa.ChunkedArray | pa.Array:
    """The cells in the type of the whole column, if that changes none of them."""
    if cells.type == field.type:
        return cells
    if cells.null_count == len(cells):
        return pa.nulls(len(cells), field.type)
    try:
        if pa.types.is_decimal(cells.type) and pa.types.is_floating(field.type):
            # Arrow checks that a float holds every digit only when it casts from integers.
            pc.trunc(cells).cast(pa.int64()).cast(field.type)
        return cells.cast(field.type)
    except pa.ArrowException as error:
        raise SegmentationError(
            f'Column "{field.name}" is {cells.type} in {where}, and would lose values as the {field.type} '
            "that it is elsewhere; write it in one type throughout."
        ) from error


@contextmanager
def _opened(path: Path, name: str) -> Iterator[parquet.ParquetFile]:
    try:
        with path.open("rb") as stream, parquet.ParquetFile(stream, **PARQUET_OPTIONS) as file:
            yield file
    except (FileNotFoundError, PermissionError) as error:
        raise SegmentationError(
            f"{name} cannot be opened ({error.strerror}): check that it is there, that you may read it "
            "and that no other program has locked it."
        ) from error
    except (pa.ArrowException, OSError, UnicodeError) as error:
        if isinstance(error, MemoryError):
            raise
        raise SegmentationError(
            f"{name} is damaged or is not a Parquet file: write it again, or move it out of the folder."
        ) from error


def _part(path: Path, folder: Path) -> Part:
    name = "/".join(name_of(Path(step)) for step in path.relative_to(folder.parent).parts)
    with _opened(path, name) as file:
        schema, about = file.schema_arrow, file.metadata
        groups = [about.row_group(index) for index in range(about.num_row_groups)]
        blanks = _blanks(groups)
    if len(set(schema.names)) < len(schema):
        raise SegmentationError(f"{name} has two columns of the same name: rename one, and write it again.")
    fields = [field for field in schema if field.name not in _UNNAMED_INDEXES]
    named = dict(zip(unique_names([field.name for field in fields])[0], fields, strict=True))
    ranges = {
        str(index["name"]): span
        for index in (schema.pandas_metadata or {}).get("index_columns", ())
        if isinstance(index, dict) and index["name"] not in (None, *_UNNAMED_INDEXES, *named)
        if len(span := range(index["start"], index["stop"], index["step"])) == about.num_rows
    }
    return Part(
        path=path,
        name=name,
        labels={column: field.name for column, field in named.items()},
        types={column: _without_views(field.type) for column, field in named.items()}
        | dict.fromkeys(ranges, pa.int64()),
        blanks={column: blanks[field.name] for column, field in named.items() if field.name in blanks}
        | dict.fromkeys(ranges, 0),
        keys=keys_of(path.relative_to(folder)),
        ranges=ranges,
        group_rows=[group.num_rows for group in groups],
        group_bytes=[group.total_byte_size for group in groups],
    )


def _blanks(groups: Sequence[parquet.RowGroupMetaData]) -> dict[str, int]:
    found = {}
    for chunks in zip(*(map(group.column, range(group.num_columns)) for group in groups), strict=True):
        counts = [chunk.statistics.null_count if chunk.is_stats_set else None for chunk in chunks]
        if None not in counts:
            found[chunks[0].path_in_schema] = sum(filter(None, counts))
    return found


def _field(name: str, parts: Sequence[Part]) -> pa.Field:
    having = [part for part in parts if name in part.types]
    if not having:
        keys = {part.keys.get(name) for part in parts}
        # 2024 is a number, but 007 would not survive as one.
        are_whole = all(key is None or _is_whole(key) for key in keys)
        return pa.field(name, pa.int64() if are_whole else pa.string(), nullable=None in keys)
    # A file in which the column is blank has no say, since its writer could only guess the type.
    filled = [part for part in having if part.blanks.get(name) != part.n_rows] or having[:1]
    kind, first = filled[0].types[name], filled[0]
    for part in filled:
        try:
            kind = _wider(kind, part.types[name])
        except pa.ArrowException as error:
            raise SegmentationError(
                f'Column "{name}" is {first.types[name]} in {first.name} but {part.types[name]} in '
                f"{part.name}; write it in one type throughout."
            ) from error
        if pa.types.is_null(first.types[name]):
            first = part
    return pa.field(name, kind, nullable=any(part.blanks.get(name) != 0 for part in parts))


def _is_whole(text: str) -> bool:
    return len(text) < 19 and text.removeprefix("-").isdecimal() and str(int(text)) == text


def _wider(one: pa.DataType, other: pa.DataType) -> pa.DataType:
    if one == other:
        return one
    if pa.types.is_null(one) or pa.types.is_null(other):
        return other if pa.types.is_null(one) else one
    schemas = [pa.schema({"column": _comparable(kind)}) for kind in (one, other)]
    return pa.unify_schemas(schemas, promote_options="permissive").field(0).type


def _comparable(kind: pa.DataType) -> pa.DataType:
    """A type for the same values that Arrow is willing to merge with more others."""
    if pa.types.is_dictionary(kind):
        return _comparable(kind.value_type)
    if pa.types.is_timestamp(kind) and kind.tz:
        return pa.timestamp(kind.unit, "UTC")
    return pa.timestamp("ms") if pa.types.is_date(kind) else kind


def _without_views(kind: pa.DataType) -> pa.DataType:
    """Arrow cannot pick rows from its view types, however deep they lie."""
    if "_view" not in str(kind):
        return kind
    inner = [field.with_type(_without_views(field.type)) for field in map(kind.field, range(kind.num_fields))]
    if pa.types.is_struct(kind):
        return pa.struct(inner)
    if pa.types.is_map(kind):
        return pa.map_(*inner[0].type)
    if inner:
        return pa.large_list(inner[0])
    return {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}.get(kind, kind)


def _pieces(part: Part) -> Iterator[Piece]:
    blocks = (np.cumsum(part.group_bytes) - part.group_bytes) // PIECE_BYTES
    filled = (group for group, rows in enumerate(part.group_rows) if rows)
    for _, groups in groupby(filled, key=lambda group: blocks[group]):
        yield Piece(part, list(groups))
