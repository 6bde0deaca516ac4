"""Parquet files and DataFrames, whose columns come with types."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from segmentation.core import progress
from segmentation.core.notices import SegmentationError
from segmentation.tables.cells import is_text, spelled
from segmentation.tables.column import Origin
from segmentation.tables.limits import check_bytes, check_shape

PARQUET_SIGNATURE = b"PAR1"
# In nanoseconds, which are the default for Spark's timestamps, a year past 2262 wraps around.
PARQUET_OPTIONS = {"pre_buffer": False, "coerce_int96_timestamp_unit": "us"}


def read_parquet(path: Path, name: str) -> pa.Table:
    import pyarrow.parquet  # slow to import, and most files are not Parquet

    progress.report("Reading the file")
    try:
        with path.open("rb") as stream, pyarrow.parquet.ParquetFile(stream, **PARQUET_OPTIONS) as file:
            about = file.metadata
            check_shape(name, rows=about.num_rows, columns=about.num_columns)
            check_bytes(
                name, sum(about.row_group(index).total_byte_size for index in range(about.num_row_groups))
            )
            table = file.read().replace_schema_metadata()
            table.validate(full=True)
            return table
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise SegmentationError(
            f"{name} is a damaged or incomplete Parquet file: export it again."
        ) from error


def label_text(label: object) -> str:
    """A DataFrame's column label, which may be a number or a tuple of levels, as a name."""
    levels = label if isinstance(label, tuple) else (label,)
    return " ".join(_encodable(spelled(level)) for level in levels)


def from_series(series: pd.Series) -> tuple[pa.ChunkedArray, np.ndarray | None]:
    """The cells in their own type if Arrow has it; otherwise as text, and which of them were floats.

    The cells may share the memory of the Series.
    """
    dtype = series.dtype.categories.dtype if isinstance(series.dtype, pd.CategoricalDtype) else series.dtype
    # Arrow would cut the times off a mix of dates and datetimes, and has no plain type for the other two.
    mixed_dates = (
        pd.api.types.is_object_dtype(dtype)
        and pd.api.types.infer_dtype(series) == "date"
        and len(set(map(type, series.dropna()))) > 1
    )
    if not mixed_dates and not isinstance(dtype, pd.PeriodDtype | pd.IntervalDtype):
        with suppress(pa.ArrowException, TypeError, ValueError, OverflowError):
            cells = pa.array(series, from_pandas=True)
            return (cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])), None
    items = series.tolist()
    text = [
        None if blank else _encodable(spelled(item)) for item, blank in zip(items, series.isna(), strict=True)
    ]
    return pa.chunked_array([text], pa.large_string()), np.array([isinstance(item, float) for item in items])


def source_of(name: str, cells: pa.ChunkedArray, fractions: np.ndarray | None = None) -> Origin:
    """The cells in one of the few types that the parsers take."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    kind = cells.type
    if pa.types.is_decimal(kind) or pa.types.is_float16(kind):
        # Through text, so that a 20-digit id keeps its digits and 0.1 is the nearest float to 0.1.
        cells = cells.cast(pa.string())
        return Origin(name, cells, np.ones(len(cells), bool))
    if pa.types.is_time(kind) or pa.types.is_null(kind) or pa.types.is_string_view(kind):
        cells = cells.cast(pa.large_string())
    elif not (is_text(cells) or pa.types.is_primitive(kind)) or pa.types.is_interval(kind):
        cells = pa.chunked_array([[spelled(cell) for cell in cells.to_pylist()]], pa.large_string())
    return Origin(name, cells, fractions)


def _encodable(text: str) -> str:
    """Python allows lone surrogates in a string, and UTF-8 does not."""
    return text.encode(errors="replace").decode()
