"""Files and DataFrames, read into typed columns that keep their original cells."""

from segmentation.core.read_options import Notation, ReadOptions
from segmentation.tables.column import Column, Kind
from segmentation.tables.dataset import Dataset, Layout
from segmentation.tables.limits import MAX_BYTES, MAX_COLUMNS, MAX_ROWS
from segmentation.tables.reader import is_partitioned, read

__all__ = [
    "MAX_BYTES",
    "MAX_COLUMNS",
    "MAX_ROWS",
    "Column",
    "Dataset",
    "Kind",
    "Layout",
    "Notation",
    "ReadOptions",
    "is_partitioned",
    "read",
]
