"""Every row of a partitioned table with its segment, as a Dask DataFrame or as Parquet files."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import dask
import dask.dataframe as dd
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from segmentation.core import progress
from segmentation.core.read_options import Codebook
from segmentation.features.assignment import Assignment, added_stem
from segmentation.features.preparation import Preparation
from segmentation.features.transforms import replayed
from segmentation.features.transforms.base import Transform
from segmentation.partitioned.sources import Adding, FolderSource, Frame, FrameSource, pandas_dtype, shared
from segmentation.partitioned.table import PartitionedTable
from segmentation.tables import Dataset
from segmentation.tables.column import Pattern
from segmentation.tables.reader import read_part

Placing = Callable[[Dataset], Assignment]


class PlacedRows:
    """`place` is a model's, and is given only the columns of each partition that the model reads.

    The columns that `shaping` derives are added too.
    """

    def __init__(
        self,
        table: PartitionedTable,
        preparation: Preparation,
        place: Placing,
        *,
        shaping: Sequence[Transform] = (),
        codebooks: Mapping[str, Codebook] | None = None,
    ) -> None:
        source = table.source
        shape = partial(_shaped, shaping=shaping, codebooks=codebooks or {}, features=list(preparation.spans))
        # No rows are needed to learn which columns are lacking, and which will be derived.
        none = pa.table({name: pa.array([], pa.float64()) for name in source.columns})
        outline = shape(read_part(none, dict.fromkeys(source.columns, Pattern()), name=source.name))
        preparation.require(outline.columns, source.name)
        read = {*preparation.sources, *(name for t in shaping for name in (*t.columns(), *t.recipe.derive))}
        self._table, self._features = table, [name for name in source.columns if name in read]
        derived = [field for field in outline.cells.schema if field.name not in source.columns]
        stem, text = added_stem(list(outline.columns)), pa.large_string()
        self._added = pa.schema(
            [*derived, (stem, pa.int64()), (f"{stem}_name", text), (f"{stem}_note", text)]
        )
        self._add = partial(
            _added, read=table.reading(self._features), shape=shape, place=place, schema=self._added
        )

    def frame(self) -> dd.DataFrame:
        return self._table.source.frame(self._add, self._features, self._added)

    def write(self, folder: Path, *, segment: int | None = None) -> int:
        """Write the rows, or one segment's, into a new folder. Gives the number written with a segment."""
        progress.report("Writing the rows")
        source = self._table.source
        write = partial(
            _write,
            kind=type(source),
            schema=source.schema(self._table.sample),
            features=[source.columns.index(name) for name in self._features],
            add=self._add,
            segment=segment,
        )
        partitions, task = source.partitions(source.columns), shared(write)
        width = len(str(len(partitions)))
        folder.mkdir(exist_ok=True)
        paths = (folder.resolve() / f"rows-{n:0{width}}.parquet" for n in range(len(partitions)))
        return sum(dask.compute(*map(task, partitions, paths)))


def _shaped(
    dataset: Dataset, *, shaping: Sequence[Transform], codebooks: Mapping[str, Codebook], features: list[str]
) -> Dataset:
    return replayed(shaping, dataset.with_codebooks(codebooks), features)


def _added(
    cells: Frame,
    *,
    read: Callable[[Frame], Dataset],
    shape: Callable[[Dataset], Dataset],
    place: Placing,
    schema: pa.Schema,
) -> pa.Table:
    if not len(cells):
        return schema.empty_table()
    dataset = shape(read(cells))
    added = place(dataset).added().columns
    derived = [
        dataset.cells[field.name] if field.name in dataset.columns else pa.nulls(len(cells), field.type)
        for field in list(schema)[: -len(added)]
    ]
    return pa.table([*derived, *added], names=schema.names)


def _write(
    cells: Frame,
    path: Path,
    *,
    kind: type[FolderSource | FrameSource],
    schema: pa.Schema,
    features: list[int],
    add: Adding,
    segment: int | None,
) -> int:
    added = add(kind.select(cells, features))
    columns = [*kind.table(cells, schema).columns, *added.columns]
    table = pa.table(columns, schema=_with_dtypes(pa.schema([*schema, *added.schema])))
    if segment is not None:
        table = table.filter(pc.equal(added[-3], segment))
    # Measurements seldom repeat, so trying a dictionary on them only costs time.
    repeating = [field.name for field in table.schema if field.type != pa.float64()]
    parquet.write_table(table, path, use_dictionary=repeating)
    return len(table) - table[added.column_names[-3]].null_count


def _with_dtypes(schema: pa.Schema) -> pa.Schema:
    """With a note for pandas, which would otherwise round whole numbers beside a blank to floats."""
    dtypes = {field.name: pandas_dtype(field) for field in schema if field.nullable}
    empty = pd.DataFrame(
        {name: pd.Series(dtype=dtype) for name, dtype in dtypes.items() if dtype is not None}
    )
    return schema.with_metadata(pa.Schema.from_pandas(empty, preserve_index=False).metadata)
