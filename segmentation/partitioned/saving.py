"""The files of a partitioned fit, and scoring a partitioned table."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from pyarrow import parquet

from segmentation.core.documents import PathLike
from segmentation.export.files import FILES, fit_folder
from segmentation.export.folder import OutputFolder
from segmentation.features.assignment import check_segment
from segmentation.model import Model, Scoring
from segmentation.partitioned.table import PartitionedTable, in_sample
from segmentation.result import Segmentation
from segmentation.tables import ReadOptions


def save(
    result: Segmentation,
    table: PartitionedTable,
    folder: PathLike,
    *,
    segment: int | None,
    inputs: Iterable[PathLike],
) -> list[Path]:
    """The rows as a folder of Parquet files, and the sample, on which the dashboard can open the model."""
    output = fit_folder(folder, partitioned=True, inputs=[*inputs, table.source.folder])
    check_segment(segment, result.k)
    rows = result.model.place_partitions(table)
    with output.replacing() as staged:
        for path in (staged / path.name for path in output.paths):
            if path.name == "rows":
                rows.write(path, segment=segment)
            elif path.name == "sample.parquet":
                parquet.write_table(table.sample.cells, path)
            else:
                FILES[path.name](result, None, path)
    return output.paths


def assign_folder(
    model: Model, source: PathLike, folder: PathLike, *, read: ReadOptions
) -> tuple[Scoring, int, int]:
    """Write every row with its segment. Gives the sample's drift check, rows read and rows segmented."""
    output = OutputFolder(folder, ["."], inputs=[source], command="assign")
    output.check()
    table = PartitionedTable(source, read, seed=model.recipe.seed, reader=model.read)
    rows = model.place_partitions(table)
    scoring = model.score(table.sample)
    with output.replacing() as staged:
        placed = rows.write(staged)
    return replace(scoring, notices=in_sample(scoring.notices)), table.n_rows, placed
