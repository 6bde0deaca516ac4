"""Scoring a partitioned table into a folder."""

from dataclasses import replace

from segmentation.core.documents import PathLike
from segmentation.description.checks import in_sample
from segmentation.export.folder import OutputFolder
from segmentation.model import Model, Scoring
from segmentation.partitioned.table import PartitionedTable
from segmentation.tables import ReadOptions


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
