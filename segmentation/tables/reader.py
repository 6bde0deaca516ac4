"""The one way in: a file or a DataFrame becomes a Dataset."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from segmentation.core.notices import Notice, SegmentationError
from segmentation.core.read_options import ReadOptions
from segmentation.tables.column import Origin, Pattern
from segmentation.tables.dataset import Dataset, Layout
from segmentation.tables.delimited import read_text
from segmentation.tables.detection import find_ticks, type_columns
from segmentation.tables.grid import find_table
from segmentation.tables.labelled import labelled_format, read_labelled
from segmentation.tables.limits import check_bytes, check_shape
from segmentation.tables.names import read_headings
from segmentation.tables.native import PARQUET_SIGNATURE, from_series, label_text, read_parquet, source_of
from segmentation.tables.reading import Conventions
from segmentation.tables.workbook import COMPOUND_SIGNATURE, ZIP_SIGNATURE, read_workbook

_DETECT_ALL = ReadOptions()


def read(
    source: str | os.PathLike | pd.DataFrame | pa.Table | Dataset,
    options: ReadOptions = _DETECT_ALL,
    *,
    name: str | None = None,
) -> Dataset:
    """Read a table and type its columns.

    Parameters
    ----------
    source
        A local text, Excel, ODS, Parquet, SPSS or Stata file, told apart by content; a DataFrame; an Arrow
        table; or a Dataset, which is returned as it is.
    options
        Whatever should not be detected. Options that do not apply to the format are ignored.
    name
        What to call the source in messages. By default, the name of the file.

    Raises
    ------
    SegmentationError
        If the source does not hold a table with at least one row, or is past the limits.

    Examples
    --------
    >>> price = read(pd.DataFrame({"price": ["$10,300", "($25.50)", "n/a"]})).column("price")
    >>> price.kind, price.unit, price.values.tolist()
    ('number', '$', [10300.0, -25.5, nan])
    """
    if isinstance(source, Dataset):
        return source
    if isinstance(source, pd.DataFrame):
        return _read_frame(source, name or "the DataFrame", options)
    if isinstance(source, pa.Table):
        return _read_arrow(source, name or "the Arrow table", options)
    if not isinstance(source, str | os.PathLike):
        raise SegmentationError(
            f"A table cannot be read from a {type(source).__name__}: give the path of a file or "
            "a pandas DataFrame."
        )
    if "://" in str(source):
        raise SegmentationError(
            "Only local files are read, not web addresses: download the file and give its path."
        )
    path = Path(os.path.expanduser(source))  # noqa: PTH111  (Path.expanduser fails on Excel's "~$book.xlsx")
    name = name or name_of(path)
    try:
        dataset = _read_file(path, name, options)
    except OSError as error:
        raise SegmentationError(
            f"{name} cannot be opened ({error.strerror or 'read error'}): check that you may read it "
            "and that no other program has locked it."
        ) from error
    except MemoryError:
        raise SegmentationError(
            f"{name} does not fit in this computer's memory: keep only the columns that you need, or "
            "a sample of the rows."
        ) from None
    # Arrow would keep its scratch memory, about the size of the file, from NumPy.
    pa.default_memory_pool().release_unused()
    return replace(dataset, path=path.resolve())


def read_part(part: pa.Table | pd.DataFrame, patterns: Mapping[str, Pattern], *, name: str) -> Dataset:
    """Some rows of a larger table. The columns are those of `patterns`, in that order."""
    found: list[tuple[pa.ChunkedArray, np.ndarray | None]]
    if isinstance(part, pa.Table):
        found = [(cells, None) for cells in part.columns]
    else:
        found = [from_series(series) for _, series in part.items()]
    columns = {
        label: pattern.column(source_of(label, *cells))
        for (label, pattern), cells in zip(patterns.items(), found, strict=True)
    }
    table = pa.table([cells for cells, _ in found], names=list(patterns))
    return Dataset(name, columns, Layout("parquet"), (), table)


def is_partitioned(source: object) -> bool:
    """Whether a source is a folder or a Dask DataFrame, which `segmentation.partitioned` reads."""
    if isinstance(source, str | os.PathLike):
        return os.path.isdir(os.path.expanduser(source))  # noqa: PTH111, PTH112  (as in `read`)
    return type(source).__module__.startswith("dask.")


def name_of(path: Path) -> str:
    """A file's name as valid text, even if the locale could not decode it."""
    return os.fsencode(path.name or path).decode(errors="replace")


def _read_file(path: Path, name: str, options: ReadOptions) -> Dataset:
    if path.is_dir():
        raise SegmentationError(f"{name} is a folder: choose the file in it that holds the table.")
    if not path.is_file():
        raise SegmentationError(
            f"There is no file {name if name != path.name else path}: check the path and the spelling."
        )
    check_bytes(name, path.stat().st_size)
    with path.open("rb") as file:
        start = file.read(64)
    signature = start[:5]

    # A header may begin with PAR1 too, but not with a control character after it.
    if signature.startswith(PARQUET_SIGNATURE) and signature[4:] < b" " and signature[4:] not in b"\t\r\n":
        return _read_arrow(read_parquet(path, name), name, options)

    if format := labelled_format(start, name):
        cells, sources, layout, notices = read_labelled(path, name, format, options.encoding)
        return _dataset(name, cells, sources, layout, options, notices)

    stored = None
    if signature.startswith((ZIP_SIGNATURE, COMPOUND_SIGNATURE)):
        zipped = signature.startswith(ZIP_SIGNATURE)
        sheet, stored, layout, notices = read_workbook(path, name, options.sheet, zipped=zipped)
    elif signature:
        sheet, layout, notices = read_text(path, name, options)
    else:
        sheet, layout, notices = pa.table({}), Layout("text"), []
    found = find_table(sheet, name, options)
    cells = found.cells
    sources = [
        Origin(label, column, heading=heading)
        for label, column, heading in zip(cells.column_names, cells.columns, found.headings, strict=True)
    ]
    if stored:
        sources, cells = stored.applied(sources, found.rows, found.columns)
    layout = replace(layout, header_row=found.header_row)
    dataset = _dataset(name, cells, sources, layout, options, notices + found.notices)
    return replace(dataset, sheet_rows=found.rows + 1)


def _read_arrow(table: pa.Table, name: str, options: ReadOptions) -> Dataset:
    columns = [(cells, None) for cells in table.columns]
    return _from_typed(table.column_names, columns, name, Layout("parquet"), options)


def _read_frame(frame: pd.DataFrame, name: str, options: ReadOptions) -> Dataset:
    check_shape(name, rows=frame.shape[0], columns=frame.shape[1])
    frame = frame.copy()  # The columns share its memory, and the caller may yet write to their own.
    columns = [from_series(series) for _, series in frame.items()]
    dataset = _from_typed(
        [label_text(label) for label in frame.columns], columns, name, Layout("frame"), options
    )
    return replace(dataset, _frame=frame)


def _from_typed(
    labels: list[str],
    columns: Sequence[tuple[pa.ChunkedArray, np.ndarray | None]],
    name: str,
    layout: Layout,
    options: ReadOptions,
) -> Dataset:
    if not columns or not len(columns[0][0]):
        raise SegmentationError(f"{name} has no {'rows' if columns else 'columns'}: give a table with data.")
    names, headings, notices = read_headings([[label.strip() for label in labels]])
    sources = [
        replace(source_of(label, *column), heading=heading)
        for label, column, heading in zip(names, columns, headings, strict=True)
    ]
    table = pa.table([cells for cells, _ in columns], names=names)
    return _dataset(name, table, sources, layout, options, notices)


def _dataset(
    name: str,
    cells: pa.Table,
    sources: list[Origin],
    layout: Layout,
    options: ReadOptions,
    notices: list[Notice],
) -> Dataset:
    conventions = Conventions(
        decimal=options.decimal,
        date_order=options.date_order,
        is_order_stated=bool(options.date_order),
        plain_point=layout.format != "workbook" and layout.separator in (",", None),
        # Spreadsheets separate with semicolons where the comma is the decimal mark.
        likelier_decimal="," if layout.separator == ";" else ".",
    )
    fitted = options.fitted or ()
    codebooks = {notation.column: notation.codebook for notation in fitted if notation.codebook}
    sources = [s.recoded(codebooks[s.name]) if s.name in codebooks else s for s in sources]
    columns, about_columns = type_columns(sources, conventions, [n for n in fitted if not n.codebook])
    ticks, about_ticks = find_ticks(columns)
    told = {notation.column: notation.tick for notation in fitted if notation.tick}
    said = (*notices, *about_columns, *about_ticks)
    return Dataset(name, columns, layout, said, cells, found_ticks=ticks).with_ticks(ticks | told)
