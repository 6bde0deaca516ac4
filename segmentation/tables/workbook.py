"""The sheet of an Excel or ODS workbook that holds the table, as text cells."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from itertools import islice
from pathlib import Path
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile

import numpy as np
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from segmentation.core import progress
from segmentation.core.notices import Notice, Option, SegmentationError
from segmentation.core.phrases import examples, excerpt
from segmentation.tables.cells import spelled
from segmentation.tables.dataset import Layout
from segmentation.tables.limits import check_shape
from segmentation.tables.unpacking import check_unpacked_size

ZIP_SIGNATURE = b"PK\x03\x04"
# Both .xls files and encrypted workbooks of any age.
COMPOUND_SIGNATURE = b"\xd0\xcf\x11\xe0"
_DAMAGE = (
    CalamineError,
    BadZipFile,
    ExpatError,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
    OverflowError,
)
_SAMPLE_ROWS = 500


def read_workbook(
    path: Path, name: str, wanted: str | None, *, zipped: bool
) -> tuple[pa.Table, list[np.ndarray], Layout, list[Notice]]:
    """The sheet, which of each column's cells are stored fractions, the layout and notices."""
    progress.report("Opening the workbook")
    with path.open("rb") as file, _explained(name, zipped=zipped):
        if zipped:
            check_unpacked_size(path, name)
        with CalamineWorkbook.from_filelike(file) as book:
            worksheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
            names = tuple(each.name for each in worksheets)
            visible = [each.name for each in worksheets if each.visible == SheetVisibleEnum.Visible]
            candidates = (visible or list(names)) if wanted is None else [_named(wanted, names, name)]
            sheet, others = _fullest(book, candidates, name)
            cells, fractions = _cells(sheet, name)
    notices = []
    if others:
        text = f"Read the sheet {excerpt(sheet.name)} and not {examples(others)}: set the sheet"
        notices.append(Notice("chosen_sheet", text, Option("sheet"), " to read another."))
    return cells, fractions, Layout("workbook", sheet=sheet.name, sheets=names), notices


@contextmanager
def _explained(name: str, *, zipped: bool) -> Iterator[None]:
    try:
        yield
    except SegmentationError:
        raise
    except BaseException as error:
        # A panic in the reader's Rust code arrives as a class that cannot be imported.
        if not isinstance(error, _DAMAGE) and type(error).__name__ != "PanicException":
            raise
        cause = "damaged or incomplete" if zipped else "protected by a password, damaged or not a workbook"
        remedy = "save it again" if zipped else "save a copy without a password"
        raise SegmentationError(
            f"{name} is {cause}: open it in a spreadsheet program and {remedy}."
        ) from error


def _named(wanted: str, names: tuple[str, ...], name: str) -> str:
    for sheet in (wanted, *names):
        if sheet in names and sheet.strip().casefold() == str(wanted).strip().casefold():
            return sheet
    raise SegmentationError(
        f"{name} has no sheet {excerpt(str(wanted))}: set the sheet",
        Option("sheet"),
        f" to one of {examples(names, most=10)}.",
    )


def _fullest(book: CalamineWorkbook, candidates: list[str], name: str) -> tuple[CalamineSheet, list[str]]:
    """The sheet with the most cells, a table before a column of notes, and the others that hold anything."""
    best, best_size, used = None, (False, 0.0), []
    for title in candidates:
        progress.checkpoint()
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
        if not sheet.height:
            continue
        used.append(title)
        filled = [sum(cell != "" for cell in row) for row in sheet.to_python(nrows=_SAMPLE_ROWS)]
        size = (
            sum(count > 1 for count in filled) > 1,
            sum(filled) + filled[-1] * (sheet.height - len(filled)),
        )
        if best is None or size > best_size:
            best, best_size = sheet, size
    if best is None:
        raise SegmentationError(
            f"{name} has no cells in {examples(candidates) or 'any sheet'}: choose a file or a sheet",
            Option("sheet"),
            " with a table.",
        )
    return best, [title for title in used if title != best.name]


def _cells(sheet: CalamineSheet, name: str) -> tuple[pa.Table, list[np.ndarray]]:
    check_shape(name, columns=sheet.width)
    rows = sheet.iter_rows(preserve_errors=True)
    batches, fractions, done = [], [], 0
    while batch := list(islice(rows, max(1, 200_000 // sheet.width))):
        columns = list(zip(*batch, strict=True))
        texts = [pa.array(map(_text, column), pa.string(), size=len(batch)) for column in columns]
        batches.append(pa.record_batch(texts, names=[str(index) for index in range(len(texts))]))
        fractions.append(np.array([[type(cell) is float for cell in column] for column in columns]))
        done += len(batch)
        progress.report("Reading the sheet", min(1.0, done / (sheet.total_height + 1)))
    return pa.Table.from_batches(batches), list(np.concatenate(fractions, axis=1))


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, timedelta) and cell.days > 0:
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return cell.value if isinstance(cell, CellError) else spelled(cell)
